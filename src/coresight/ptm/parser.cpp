#include "coresight/ptm/parser.hpp"

#include <array>
#include <bit>

namespace braid::coresight::ptm {
namespace {

struct AtomRow {
    std::uint8_t outcomes;
    std::uint8_t count;
};

/// By bits 6:1 of the header. Below their leading 1, the oldest atom is the highest bit, and 0 means
/// executed.
constexpr std::array<AtomRow, 64> atom_rows = [] {
    std::array<AtomRow, 64> table{};
    for (unsigned bits = 0; bits < table.size(); ++bits) {
        table[bits].count = static_cast<std::uint8_t>(std::bit_width(bits | 2) - 1);
        for (unsigned index = 0; index < table[bits].count; ++index) {
            table[bits].outcomes |= (~bits >> (table[bits].count - 1 - index) & 1) << index;
        }
    }
    return table;
}();

/// Four bits in `first`, and then seven in each further byte.
void parse_cycles(Cursor& cursor, unsigned first, Packet& packet) {
    packet.flags |= Packet::has_cycles;
    packet.cycles = (first >> 2 & 0xf) | (first & 0x40 ? cursor.number(28) << 4 : 0);
}

}  // namespace

void Parser::parse(Cursor& cursor, Packet& packet) {
    const unsigned header = cursor.byte();
    if (header & 1) {
        packet.kind = PacketKind::address;
        fields_.parse_branch(cursor, header, packet);
        if (cycle_accurate_) parse_cycles(cursor, cursor.byte(), packet);
    } else if (header & 0x80) {
        parse_atoms(cursor, packet);
    } else if (header == 0x08) {
        parse_sync(cursor, packet);
    } else if (header == 0x72) {
        packet.kind = PacketKind::waypoint;
        fields_.parse_waypoint(cursor, packet);
    } else {
        fields_.parse_shared(cursor, packet);
        if (cycle_accurate_ && packet.kind == PacketKind::timestamp)
            parse_cycles(cursor, cursor.byte(), packet);
    }
}

void Parser::parse_atoms(Cursor& cursor, Packet& packet) const {
    const AtomRow row = atom_rows[packet.header >> 1 & (cycle_accurate_ ? 1 : 0x3f)];
    packet.kind = PacketKind::atoms;
    packet.value = row.outcomes;
    packet.count = row.count;
    if (cycle_accurate_) parse_cycles(cursor, packet.header, packet);
}

void Parser::parse_sync(Cursor& cursor, Packet& packet) {
    const auto address = static_cast<std::uint32_t>(cursor.little_endian(4));
    const unsigned information = cursor.byte();
    const bool is_periodic = !(information & 0x60);
    if (cycle_accurate_ && !is_periodic) parse_cycles(cursor, cursor.byte(), packet);
    fields_.parse_context_id(cursor);
    fields_.synchronise(information, address, packet);
}

}  // namespace braid::coresight::ptm
