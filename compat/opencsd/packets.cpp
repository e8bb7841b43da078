// Scripts search `perf report -D` for OpenCSD's packet names and for fields such as `CID=`, so those are
// kept.

#include <fmt/core.h>

#include <algorithm>

#include "opencsd/elements.hpp"

namespace braid::opencsd {
namespace {

using namespace coresight;

std::string_view etm4_name(const Packet& packet) {
    struct Headers {
        std::uint8_t last;
        std::string_view name;
    };
    static constexpr Headers names[] = {{0x01, "TRACE_INFO"},
                                        {0x03, "TIMESTAMP"},
                                        {0x04, "TRACE_ON"},
                                        {0x05, "FUNC_RET"},
                                        {0x06, "EXCEPT"},
                                        {0x07, "EXCEPT_RTN"},
                                        {0x09, "ITE"},
                                        {0x0a, "TRANS_ST"},
                                        {0x0b, "TRANS_COMMIT"},
                                        {0x0d, "CCNT_F2"},
                                        {0x0f, "CCNT_F1"},
                                        {0x1f, "CCNT_F3"},
                                        {0x2d, "COMMIT"},
                                        {0x2f, "CANCEL_F1"},
                                        {0x33, "MISPREDICT"},
                                        {0x37, "CANCEL_F2"},
                                        {0x3f, "CANCEL_F3"},
                                        {0x70, "IGNORE"},
                                        {0x7f, "EVENT"},
                                        {0x81, "CTXT"},
                                        {0x82, "ADDR_CTXT_L_32IS0"},
                                        {0x83, "ADDR_CTXT_L_32IS1"},
                                        {0x85, "ADDR_CTXT_L_64IS0"},
                                        {0x86, "ADDR_CTXT_L_64IS1"},
                                        {0x88, "TS_MARKER"},
                                        {0x92, "ADDR_MATCH"},
                                        {0x95, "ADDR_S_IS0"},
                                        {0x96, "ADDR_S_IS1"},
                                        {0x9a, "ADDR_L_32IS0"},
                                        {0x9b, "ADDR_L_32IS1"},
                                        {0x9d, "ADDR_L_64IS0"},
                                        {0x9e, "ADDR_L_64IS1"},
                                        {0xaf, "Q"},
                                        {0xb2, "SRC_ADDR_MATCH"},
                                        {0xb4, "SRC_ADDR_S_IS0"},
                                        {0xb5, "SRC_ADDR_S_IS1"},
                                        {0xb6, "SRC_ADDR_L_32IS0"},
                                        {0xb7, "SRC_ADDR_L_32IS1"},
                                        {0xb8, "SRC_ADDR_L_64IS0"},
                                        {0xb9, "SRC_ADDR_L_64IS1"},
                                        {0xd4, "ATOM_F6"},
                                        {0xd7, "ATOM_F5"},
                                        {0xdb, "ATOM_F2"},
                                        {0xdf, "ATOM_F4"},
                                        {0xf4, "ATOM_F6"},
                                        {0xf5, "ATOM_F5"},
                                        {0xf7, "ATOM_F1"},
                                        {0xff, "ATOM_F3"}};
    if (packet.kind == PacketKind::bad) return "BAD_SEQUENCE";
    if (packet.kind == PacketKind::alignment) return "ASYNC";
    if (packet.kind == PacketKind::overflow) return "OVERFLOW";
    if (packet.kind == PacketKind::discard) return "DISCARD";
    if (packet.kind == PacketKind::transaction_failure) return "TRANS_FAIL";
    return std::ranges::lower_bound(names, packet.header, {}, &Headers::last)->name;
}

std::string_view etm3_name(const Packet& packet, bool is_ptm) {
    switch (packet.kind) {
        case PacketKind::alignment:
            return is_ptm ? "ASYNC" : "A_SYNC";
        case PacketKind::instruction_sync:
            return is_ptm ? "ISYNC" : packet.header == 0x70 ? "I_SYNC_CYCLE" : "I_SYNC";
        case PacketKind::atoms:
            return is_ptm ? "ATOM" : "P_HDR";
        case PacketKind::address:
            return "BRANCH_ADDRESS";
        case PacketKind::waypoint:
            return "WP_UPDATE";
        case PacketKind::context:
            return packet.header == 0x3c ? "VMID" : is_ptm ? "CTXTID" : "CONTEXT_ID";
        case PacketKind::exception:
            return "EXCEPTION_ENTRY";
        case PacketKind::exception_return:
            return is_ptm ? "ERET" : "EXCEPTION_EXIT";
        case PacketKind::timestamp:
            return "TIMESTAMP";
        case PacketKind::cycle_count:
            return "CYCLE_COUNT";
        case PacketKind::trigger:
            return "TRIGGER";
        case PacketKind::ignore:
            return "IGNORE";
        default:
            return "BAD_SEQUENCE";
    }
}

std::string describe_context(const Context& context, bool is_etm4) {
    constexpr std::string_view securities[] = {"S", "NS", "Root", "Realm"};
    std::string text = " Ctxt: ";
    if (is_etm4) text += fmt::format("AArch{},EL{}, ", context.is_64_bit ? 64 : 32, context.exception_level);
    text += fmt::format("{};", securities[static_cast<int>(context.security)]);
    if (context.has_context_id) text += fmt::format(" CID={:#010x};", context.context_id);
    if (context.has_vmid) text += fmt::format(" VMID={:#06x};", context.vmid);
    return text;
}

}  // namespace

std::string describe_packet(const Packet& packet, Protocol protocol) {
    const bool is_etm4 = protocol == Protocol::etm4 || protocol == Protocol::ete;
    std::string line = fmt::format(
        "Idx:{}; ID:{:x};\t{}{} : {};", packet.offset, packet.source, is_etm4 ? "I_" : "",
        is_etm4 ? etm4_name(packet) : etm3_name(packet, protocol == Protocol::ptm), name_of(packet.kind));
    if (packet.reason != Reason::none) line += fmt::format(" {};", describe(packet.reason));
    if (packet.has(Packet::has_address))
        line += fmt::format(" Addr=0x{:0{}X};", packet.address, is_etm4 ? 16 : 8);
    if (packet.has(Packet::has_context)) line += describe_context(packet.context, is_etm4);
    if (packet.has(Packet::has_timestamp)) line += fmt::format(" TS={:#x};", packet.timestamp);
    if (packet.has(Packet::has_cycles)) line += fmt::format(" Cycles={};", packet.cycles);
    if (packet.has(Packet::has_exception) || packet.kind == PacketKind::exception ||
        packet.kind == PacketKind::event)
        line += fmt::format(" Number={:#x};", packet.value);
    if (packet.kind == PacketKind::q) line += fmt::format(" Count={};", packet.count);
    if (packet.resolved != 0) line += fmt::format(" Elements={};", packet.resolved);
    if (packet.kind == PacketKind::atoms || packet.kind == PacketKind::mispredict) {
        line += ' ';
        for (unsigned index = 0; index < packet.count; ++index) {
            line += packet.value >> index & 1 ? 'E' : 'N';
        }
    }
    return line + '\n';
}

}  // namespace braid::opencsd
