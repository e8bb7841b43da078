#pragma once

#include <array>
#include <bit>

#include "coresight/etm3/fields.hpp"

namespace braid::coresight::ptm {

/// Of atoms or of a branch address.
constexpr bool is_outcome_header(unsigned header) {
    return (header & 0x81) != 0;
}

struct AtomRow {
    std::uint8_t outcomes;
    std::uint8_t count;
};

/// By bits 6:1 of the header. Below their leading 1, the oldest atom is the highest bit, and 0 means
/// executed.
inline constexpr std::array<AtomRow, 64> atom_rows = [] {
    std::array<AtomRow, 64> table{};
    for (unsigned bits = 0; bits < table.size(); ++bits) {
        table[bits].count = static_cast<std::uint8_t>(std::bit_width(bits | 2) - 1);
        for (unsigned index = 0; index < table[bits].count; ++index) {
            table[bits].outcomes |= (~bits >> (table[bits].count - 1 - index) & 1) << index;
        }
    }
    return table;
}();

inline AtomRow read_atoms(unsigned header, bool cycle_accurate) {
    return cycle_accurate ? AtomRow{!(header & 2), 1} : atom_rows[header >> 1 & 0x3f];
}

/// Four bits in `first`, and then seven in each further byte.
inline std::uint32_t read_cycles(Cursor& cursor, unsigned first) {
    // Whether a second byte follows cannot be predicted, and a third is rare.
    if (const unsigned more = first >> 6 & 1; cursor.has_more() && !(*cursor.place() >> 7 & more))
        [[likely]] {
        const unsigned second = *cursor.place() & -more;
        cursor.skip(more);
        return (first >> 2 & 0xf) | second << 4;
    }
    return (first >> 2 & 0xf) | (first & 0x40 ? cursor.number(28) << 4 : 0);
}

/// The packets of Program Flow Trace (IHI 0035B, chapter 4).
class Parser : public etm3::Fields {
public:
    using Fields::Fields;

    void parse(Cursor& cursor, Packet& packet);

private:
    void parse_atoms(Cursor& cursor, Packet& packet) const;
    void parse_sync(Cursor& cursor, Packet& packet);
};

inline void parse_cycles(Cursor& cursor, unsigned first, Packet& packet) {
    packet.flags |= Packet::has_cycles;
    packet.cycles = read_cycles(cursor, first);
}

inline void Parser::parse(Cursor& cursor, Packet& packet) {
    const unsigned header = cursor.byte();
    if (header & 1) {
        packet.kind = PacketKind::address;
        parse_branch(cursor, header, packet);
        if (is_cycle_accurate()) parse_cycles(cursor, cursor.byte(), packet);
    } else if (header & 0x80) {
        parse_atoms(cursor, packet);
    } else if (header == 0x08) {
        parse_sync(cursor, packet);
    } else if (header == 0x72) {
        packet.kind = PacketKind::waypoint;
        parse_waypoint(cursor, packet);
    } else {
        parse_shared(cursor, packet);
        if (is_cycle_accurate() && packet.kind == PacketKind::timestamp)
            parse_cycles(cursor, cursor.byte(), packet);
    }
}

inline void Parser::parse_atoms(Cursor& cursor, Packet& packet) const {
    const AtomRow row = read_atoms(packet.header, is_cycle_accurate());
    packet.kind = PacketKind::atoms;
    packet.value = row.outcomes;
    packet.count = row.count;
    if (is_cycle_accurate()) parse_cycles(cursor, packet.header, packet);
}

inline void Parser::parse_sync(Cursor& cursor, Packet& packet) {
    const auto address = static_cast<std::uint32_t>(cursor.little_endian(4));
    const unsigned information = cursor.byte();
    const bool is_periodic = !(information & 0x60);
    if (is_cycle_accurate() && !is_periodic) parse_cycles(cursor, cursor.byte(), packet);
    parse_context_id(cursor);
    synchronise(information, address, packet);
}

}  // namespace braid::coresight::ptm
