#pragma once

#include <cstdint>
#include <memory>

namespace braid {

/// While it exists, work that has taken half a second shows how far it has come, if standard error is a
/// terminal. It also calls `catch_interruptions`. A process has one at a time.
class Progress {
public:
    /// `unit` is what `advance` counts, such as "events". Work that writes to standard output as it goes
    /// shows nothing if that leads to the terminal, or to a pipe and so perhaps to a pager.
    Progress(const char* unit, bool streams_output);
    ~Progress();

    /// From any thread, once a batch.
    static void advance(std::uint64_t count);

private:
    class Ticker;
    std::unique_ptr<Ticker> ticker_;
};

}  // namespace braid
