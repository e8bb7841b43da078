#pragma once

#include "formats/ctf/event_stream.hpp"

namespace braid::ctf {

struct PacketSummary {
    std::int32_t pid;
    std::int32_t tid;
    timeline::Interval times;
    std::uint64_t size;
};

/// Adds the packets of threads that lie in `range`, and perhaps a few before.
void summarise_packets(const TraceData& trace, timeline::Interval range, std::vector<PacketSummary>& packets);

}  // namespace braid::ctf
