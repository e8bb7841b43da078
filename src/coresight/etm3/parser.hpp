#pragma once

#include "coresight/etm3/fields.hpp"

namespace braid::coresight::etm3 {

/// What a P-header says. One that is reserved has `valid` unset.
struct AtomHeader {
    std::uint16_t outcomes = 0;
    std::uint8_t count = 0;
    std::uint8_t cycles = 0;
    bool cycle_per_atom = false;
    bool valid = true;

    constexpr std::uint8_t cycles_before(unsigned atom) const {
        return cycle_per_atom ? 1 : atom == 0 ? cycles : 0;
    }
};

/// IHI 0014Q, 7.3.4.
constexpr AtomHeader read_atom_header(unsigned header, bool cycle_accurate) {
    const auto make = [](unsigned outcomes, unsigned count, unsigned cycles, bool cycle_per_atom = false) {
        return AtomHeader{static_cast<std::uint16_t>(outcomes), static_cast<std::uint8_t>(count),
                          static_cast<std::uint8_t>(cycles), cycle_per_atom};
    };
    const unsigned bit6 = header >> 6 & 1;
    if ((header & 0xf3) == 0x82) return make((~header >> 3 & 1) | (~header >> 1 & 2), 2, cycle_accurate);
    if (cycle_accurate && (header & 0xfb) == 0x92) return make(~header >> 2 & 1, 1, 0);
    if (header & 2) return {.valid = false};
    const unsigned number = header >> 2 & (cycle_accurate ? 7 : 15);
    if (!cycle_accurate) return make((1U << number) - 1, number + bit6, 0);
    if (header & 0x20) return make(bit6, bit6, number + 1);
    if (header == 0x80) return make(0, 0, 1);
    return make((1U << number) - 1, number + bit6, number + bit6, true);
}

/// The packets of ETMv3 (IHI 0014Q, chapter 7), without data trace.
class Parser : public Fields {
public:
    using Fields::Fields;

    void parse(Cursor& cursor, Packet& packet);

private:
    void parse_sync(Cursor& cursor, Packet& packet);
};

inline bool is_atom_header(unsigned header) {
    return (header & 0x81) == 0x80;
}

/// Out-of-order data and its placeholder, a failed store, normal data, and data suppressed or not traced.
inline bool is_data_header(unsigned header) {
    return (header & 0x93) == 0x00 || (header & 0xd3) == 0x50 || (header & 0xd3) == 0x02 || header == 0x62 ||
           (header & 0xef) == 0x6a;
}

inline void Parser::parse(Cursor& cursor, Packet& packet) {
    const unsigned header = cursor.byte();
    if (header & 1) {
        packet.kind = PacketKind::address;
        parse_branch(cursor, header, packet);
    } else if (is_atom_header(header)) {
        const AtomHeader atoms = read_atom_header(header, is_cycle_accurate());
        if (!atoms.valid) return;
        packet.kind = PacketKind::atoms;
        packet.value = atoms.outcomes;
        packet.count = atoms.count;
        packet.cycles = atoms.cycles;
        packet.flags =
            is_cycle_accurate() * Packet::has_cycles | atoms.cycle_per_atom * Packet::cycle_per_atom;
    } else if (header == 0x04 || header == 0x70) {
        packet.kind = PacketKind::cycle_count;
        packet.flags = Packet::has_cycles;
        packet.cycles = cursor.number();
        if (header == 0x70) parse_sync(cursor, packet);
    } else if (header == 0x08) {
        parse_sync(cursor, packet);
    } else if (header == 0x7e) {
        packet.kind = PacketKind::exception;
    } else {
        parse_shared(cursor, packet);
        if (packet.kind == PacketKind::bad && is_data_header(header)) packet.reason = Reason::data_trace;
    }
}

inline void Parser::parse_sync(Cursor& cursor, Packet& packet) {
    parse_context_id(cursor);
    const unsigned information = cursor.byte();
    synchronise(information, static_cast<std::uint32_t>(cursor.little_endian(4)), packet);
    // With a load or store in progress, that was its address, and the current instruction's follows.
    if (information & 0x80) parse_branch(cursor, cursor.byte(), packet);
}

}  // namespace braid::coresight::etm3
