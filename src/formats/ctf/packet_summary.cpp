#include "formats/ctf/packet_summary.hpp"

namespace braid::ctf {

void summarise_packets(const TraceData& trace, timeline::Interval range,
                       std::vector<PacketSummary>& packets) {
    PacketReader reader(trace.layout);
    const std::uint64_t* const values = reader.registers();
    for (const NamedBytes& file : trace.files) {
        for (std::uint64_t offset = 0;
             const std::optional<Packet> packet = reader.find(file, offset, nullptr);) {
            const StreamLayout& layout = *packet->layout;
            const timeline::Interval times(layout.to_time(values[registers::clock]),
                                           layout.to_time(values[registers::end_time]));
            if (layout.packet_bits[registers::clock] != 64 || times.first > range.second) break;
            if (const auto tid = static_cast<std::int32_t>(values[registers::tid]); tid > 0) {
                packets.push_back({static_cast<std::int32_t>(values[registers::pid]), tid, times,
                                   packet->next_offset - packet->offset});
            }
            offset = offset == 0 && times.second < range.first
                         ? reader.skip_towards(file, *packet, range.first)
                         : packet->next_offset;
        }
    }
}

}  // namespace braid::ctf
