#pragma once

#include "base/output.hpp"
#include "execution/reader.hpp"
#include "output/listing/options.hpp"

/// What `braid decode` prints of threads. Each returns false if it found no trace, or damage.
namespace braid::listing {

bool print_calls(execution::Trace& trace, const Options& options);
bool print_instructions(execution::Trace& trace, const Options& options);
/// The elements, packets or totals.
bool list_perf_data(execution::Trace& trace, const Options& options);

/// The time of the first step; nothing, after a warning, if there is none.
std::optional<execution::Time> find_start(execution::Trace& trace);
execution::Window chosen_window(execution::Trace& trace, const Options& options, execution::Time start);

/// `calls 4711`
std::string describe_thread(const execution::Thread& thread);
/// `"pid":1,"tid":2,"cpu":3,` without those that are not known.
std::string json_origin(const execution::Owner& owner);

/// Writes `text` and empties it, once it is long enough to be worth a call.
inline void write_when_full(std::string& text) {
    if (text.size() < 64 << 10) return;
    write_standard_output(text);
    text.clear();
}

}  // namespace braid::listing
