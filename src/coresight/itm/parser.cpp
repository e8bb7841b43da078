#include "coresight/itm/parser.hpp"

#include <algorithm>

namespace braid::coresight::itm {

void Parser::parse(Cursor& cursor, Packet& packet) {
    const unsigned header = cursor.byte();
    if (header & 3) {
        const unsigned size = payload_size(header);
        packet.kind = header & 4 ? PacketKind::hardware_data : PacketKind::data;
        packet.address = header >> 3;
        packet.count = size * 8;
        packet.value = cursor.little_endian(size);
    } else if (header & 8) {
        packet.kind = PacketKind::extension;
        packet.count = header >> 2 & 1;
        packet.value = (header >> 4 & 7) | (header & 0x80 ? cursor.number(29) << 3 : 0);
    } else if (header == 0x70) {
        packet.kind = PacketKind::overflow;
    } else if (is_short_timestamp(header)) {
        packet.kind = PacketKind::local_timestamp;
        packet.value = header >> 4;
    } else if (is_long_timestamp(header)) {
        packet.kind = PacketKind::local_timestamp;
        packet.count = header >> 4 & 3;
        packet.value = cursor.number(28);
    } else if (header == 0x94) {
        // Above the 26 bits of time come ClkCh and Wrap.
        const Cursor::Update low = cursor.continued(28);
        packet.kind = PacketKind::global_timestamp_low;
        packet.value = low.value & 0x3ffffff;
        packet.count = std::min(low.width, 26U);
        packet.flags = low.value >> 27 ? Packet::high_bits_follow : 0;
    } else if (header == 0xb4) {
        packet.kind = PacketKind::global_timestamp_high;
        packet.value = cursor.continued(38).value;
    }
}

}  // namespace braid::coresight::itm
