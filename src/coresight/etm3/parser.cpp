#include "coresight/etm3/parser.hpp"

namespace braid::coresight::etm3 {
namespace {

bool is_atom_header(unsigned header) {
    return (header & 0x81) == 0x80;
}

/// Out-of-order data and its placeholder, a failed store, normal data, and data suppressed or not traced.
bool is_data_header(unsigned header) {
    return (header & 0x93) == 0x00 || (header & 0xd3) == 0x50 || (header & 0xd3) == 0x02 || header == 0x62 ||
           (header & 0xef) == 0x6a;
}

}  // namespace

void Parser::parse(Cursor& cursor, Packet& packet) {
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

void Parser::parse_sync(Cursor& cursor, Packet& packet) {
    parse_context_id(cursor);
    const unsigned information = cursor.byte();
    synchronise(information, static_cast<std::uint32_t>(cursor.little_endian(4)), packet);
    // With a load or store in progress, that was its address, and the current instruction's follows.
    if (information & 0x80) parse_branch(cursor, cursor.byte(), packet);
}

}  // namespace braid::coresight::etm3
