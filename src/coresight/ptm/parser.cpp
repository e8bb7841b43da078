#include "coresight/ptm/parser.hpp"

namespace braid::coresight::ptm {
namespace {

void parse_cycles(Cursor& cursor, unsigned first, Packet& packet) {
    packet.flags |= Packet::has_cycles;
    packet.cycles = read_cycles(cursor, first);
}

}  // namespace

void Parser::parse(Cursor& cursor, Packet& packet) {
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

void Parser::parse_atoms(Cursor& cursor, Packet& packet) const {
    const AtomRow row = read_atoms(packet.header, is_cycle_accurate());
    packet.kind = PacketKind::atoms;
    packet.value = row.outcomes;
    packet.count = row.count;
    if (is_cycle_accurate()) parse_cycles(cursor, packet.header, packet);
}

void Parser::parse_sync(Cursor& cursor, Packet& packet) {
    const auto address = static_cast<std::uint32_t>(cursor.little_endian(4));
    const unsigned information = cursor.byte();
    const bool is_periodic = !(information & 0x60);
    if (is_cycle_accurate() && !is_periodic) parse_cycles(cursor, cursor.byte(), packet);
    parse_context_id(cursor);
    synchronise(information, address, packet);
}

}  // namespace braid::coresight::ptm
