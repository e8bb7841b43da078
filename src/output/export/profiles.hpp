#pragma once

#include <set>

#include "execution/profile.hpp"
#include "output/export/pending_output.hpp"
#include "query/selection.hpp"

/// The writers of `braid export` that sum a trace up. None commits its output.
namespace braid::output {

using ProfiledFiles = std::span<const execution::Profile::File* const>;

/// The text that AutoFDO's `create_llvm_prof` and `create_gcov` read with `--profiler=text`.
void write_autofdo(ProfiledFiles files, PendingOutput& output);

/// An lcov tracefile. Throws Error if no file has source lines.
void write_lcov(ProfiledFiles files, PendingOutput& output);

/// Stacks and their weights, which are written a line each, as flame graph tools read them.
class FoldedStacks {
public:
    enum class Kind : std::uint8_t { calls, samples, spans };

    /// Weighs each stack by its instructions.
    void add_calls(execution::Trace& trace, execution::Window window);
    /// Takes the selection per machine. A sample weighs 1, and a span its own nanoseconds. Without a `kind`,
    /// it is the first that the selection has.
    void add_events(query::Selection& selection, std::optional<Kind> kind);

    void write(PendingOutput& output) const;

private:
    class CallAdder;
    class EventAdder;

    struct Node {
        std::uint64_t weight = 0;
        std::map<const std::string*, std::size_t> children;
    };

    const std::string* frame_name(std::string_view text);
    std::size_t child(std::size_t parent, const std::string* name);
    std::size_t thread_node(Kind kind, const std::string& name, std::int32_t tid);

    std::set<std::string> names_;
    std::vector<Node> nodes_{3};  ///< It starts with a root for each Kind
    Kind kind_ = Kind::calls;
};

}  // namespace braid::output
