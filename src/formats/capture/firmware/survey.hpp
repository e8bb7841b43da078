#pragma once

#include "formats/capture/firmware/feed.hpp"
#include "formats/capture/firmware/text_ports.hpp"

namespace braid::capture {

/// What the start of a source's trace shows of how it was set up.
struct Survey {
    bool has_trace = false;
    bool has_local_timestamps = false;
    bool has_global_timestamps = false;
    bool has_exceptions = false;
    /// Some places where it ran.
    std::vector<std::uint64_t> addresses;
    TextPorts text_ports;
};

Survey survey(const SourceTrace& trace);

}  // namespace braid::capture
