#include "coresight/etm4/parser.hpp"

#include <algorithm>

namespace braid::coresight::etm4 {
namespace {

constexpr unsigned ignore_header = 0x70;
constexpr unsigned reset_exception = 0;
constexpr unsigned transaction_failure_exception = 0x18;

}  // namespace

Parser::Parser(const Config& config)
    : deepest_speculation_(config.trcidr8),
      version_(version_of(config)),
      vmid_size_(std::min(config.trcidr2 >> 10 & 0x1f, 4U)),
      context_id_size_(std::min(config.trcidr2 >> 5 & 0x1f, 4U)),
      counter_width_(12 + (config.trcidr2 >> 25 & 0xf)),
      counts_commit_(!(config.trcidr0 & 1U << 29)) {}

void Parser::parse(Cursor& cursor, Packet& packet) {
    const unsigned header = cursor.byte();
    switch (header >> 4) {
        case 0x0:
            return header < 0x0c ? parse_control(cursor, packet) : parse_cycle_count(cursor, packet);
        case 0x1:
            return parse_cycle_count(cursor, packet);
        case 0x2:
        case 0x3:
            if (header >= 0x2d) return parse_resolution(cursor, packet);
            if (version_ < 0x50) packet.reason = Reason::data_trace;
            return;
        case 0x4:
        case 0x5:
        case 0x6:
            if (version_ < 0x50) packet.reason = Reason::conditional_trace;
            return;
        case 0x7:
            packet.kind = header == ignore_header ? PacketKind::ignore : PacketKind::event;
            packet.value = header & 0xf;
            return;
        case 0x8:
            return parse_context_group(cursor, packet);
        case 0x9:
            if (parse_address(cursor, header & 0xf, packet)) packet.kind = PacketKind::address;
            return;
        case 0xa:
            return parse_q(cursor, packet);
        case 0xb: {
            constexpr unsigned forms[] = {0,         1,        2,        3,        short_is0,
                                          short_is1, word_is0, word_is1, long_is0, long_is1};
            if (version_ >= 0x50 && header <= 0xb9 && parse_address(cursor, forms[header & 0xf], packet)) {
                packet.kind = PacketKind::source_address;
            }
            return;
        }
        default:
            packet.kind = PacketKind::atoms;
            packet.value = atom_packets[header - first_atom_header].outcomes;
            packet.count = atom_packets[header - first_atom_header].count;
    }
}

void Parser::parse_extension(unsigned byte, Packet& packet) {
    if (byte == 0x03) packet.kind = PacketKind::discard;
    if (byte == 0x05) packet.kind = PacketKind::overflow;
}

void Parser::parse_control(Cursor& cursor, Packet& packet) {
    const bool is_ete = version_ >= 0x50;
    switch (packet.header) {
        case 0x01:
            return parse_trace_info(cursor, packet);
        case 0x02:
        case 0x03:
            packet.kind = PacketKind::timestamp;
            packet.timestamp = timestamp_ = cursor.continued(64).applied_to(timestamp_);
            packet.flags = Packet::has_timestamp;
            if (packet.header & 1) {
                packet.flags |= Packet::has_cycles;
                packet.cycles = cursor.number(20) & ((1U << counter_width_) - 1);
            }
            return;
        case 0x04:
            packet.kind = PacketKind::trace_on;
            return;
        case 0x05:
            if (!is_ete) packet.kind = PacketKind::function_return;
            return;
        case 0x06:
            return parse_exception(cursor, packet);
        case 0x07:
            if (!is_ete) packet.kind = PacketKind::exception_return;
            return;
        case 0x09:
            if (version_ < 0x53) return;
            packet.kind = PacketKind::instrumentation;
            packet.count = cursor.byte() & 3;
            packet.value = cursor.little_endian(8);
            return;
        case 0x0a:
        case 0x0b:
            if (is_ete)
                packet.kind =
                    packet.header & 1 ? PacketKind::transaction_commit : PacketKind::transaction_start;
    }
}

void Parser::parse_trace_info(Cursor& cursor, Packet& packet) {
    const std::uint32_t sections = cursor.number();
    const auto section = [&](unsigned bit) { return sections >> bit & 1 ? cursor.number() : 0; };
    packet.value = section(0);
    section(1);  // The key that matches data trace
    packet.resolved = section(2);
    packet.cycles = threshold_ = section(3);
    section(4);  // Reserved for a commit window
    history_ = {};
    timestamp_ = 0;
    // The unit may have been set up anew, as Linux does without context IDs for a thread in a PID namespace.
    context_ = {};
    if (version_ < 0x50 && packet.value & 0x3e) {
        packet.reason = packet.value & 0x30 ? Reason::data_trace : Reason::conditional_trace;
    } else {
        packet.kind = PacketKind::trace_info;
    }
}

void Parser::parse_exception(Cursor& cursor, Packet& packet) {
    const unsigned first = cursor.byte();
    packet.kind = PacketKind::exception;
    packet.value = first >> 1 & 0x1f;
    if (first & 0x80) packet.value |= (cursor.byte() & 0x1f) << 5;
    packet.flags = (first & 0x41) == 0x40 ? Packet::at_branch_target : 0;
    if (version_ < 0x50) {
        packet.flags |= Packet::address_follows;
        return;
    }
    if (packet.value == transaction_failure_exception) packet.kind = PacketKind::transaction_failure;
    // An unknown address is a single byte, and enters the history as zero.
    if (cursor.peek() == ignore_header || packet.value == reset_exception) {
        cursor.byte();
        remember({});
    } else if (packet.kind == PacketKind::exception) {
        packet.flags |= Packet::address_follows;
    }
}

void Parser::parse_cycle_count(Cursor& cursor, Packet& packet) const {
    const unsigned header = packet.header;
    packet.kind = PacketKind::cycle_count;
    packet.flags = Packet::has_cycles;
    if (header >= 0x10) {  // Format 3
        packet.resolved = (header >> 2 & 3) + 1;
        packet.cycles = threshold_ + (header & 3);
    } else if (header <= 0x0d) {  // Format 2
        const unsigned payload = cursor.byte();
        packet.resolved = (payload >> 4) + (header & 1 ? deepest_speculation_ - 15 : 1);
        packet.cycles = threshold_ + (payload & 0xf);
    } else {  // Format 1
        if (counts_commit_) packet.resolved = cursor.number();
        if (!(header & 1)) packet.cycles = threshold_ + cursor.number(20);
    }
    if (!counts_commit_) packet.resolved = 0;
}

void Parser::parse_resolution(Cursor& cursor, Packet& packet) {
    const unsigned header = packet.header;
    packet.kind = header == 0x2d   ? PacketKind::commit
                  : header == 0x2e ? PacketKind::cancel
                                   : PacketKind::mispredict;
    if (header < 0x30) {
        packet.resolved = cursor.number();
    } else if (header < 0x38) {  // Mispredict, and Cancel Format 2
        constexpr Atoms atoms[] = {{0, 0}, {0b1, 1}, {0b11, 2}, {0b0, 1}};
        packet.value = atoms[header & 3].outcomes;
        packet.count = atoms[header & 3].count;
        packet.resolved = header >> 2 & 1;
    } else {  // Cancel Format 3
        packet.value = packet.count = header & 1;
        packet.resolved = (header >> 1 & 3) + 2;
    }
}

void Parser::parse_context_group(Cursor& cursor, Packet& packet) {
    switch (packet.header) {
        case 0x80:
            packet.kind = PacketKind::context;
            return;
        case 0x81:
            packet.kind = PacketKind::context;
            packet.isa = last_isa();
            return parse_context(cursor, packet);
        case 0x82:
        case 0x83:
        case 0x85:
        case 0x86:
            packet.kind = PacketKind::address;
            parse_address(cursor, packet.header - 0x82 + word_is0, packet);
            return parse_context(cursor, packet);
        case 0x88:
            if (version_ >= 0x46) packet.kind = PacketKind::timestamp_marker;
    }
}

void Parser::parse_context(Cursor& cursor, Packet& packet) {
    const unsigned info = cursor.byte();
    const bool non_secure = info & 0x20;
    context_.exception_level = static_cast<std::int8_t>(info & 3);
    context_.is_64_bit = info & 0x10;
    if (info & 0x08) {
        context_.security = non_secure ? Security::realm : Security::root;
    } else {
        context_.security = non_secure ? Security::non_secure : Security::secure;
    }
    if (info & 0x40) {
        context_.has_vmid = true;
        context_.vmid = static_cast<std::uint32_t>(cursor.little_endian(vmid_size_));
    }
    if (info & 0x80) {
        context_.has_context_id = true;
        context_.context_id = static_cast<std::uint32_t>(cursor.little_endian(context_id_size_));
    }
    packet.context = context_;
    packet.flags |= Packet::has_context;
}

void Parser::parse_q(Cursor& cursor, Packet& packet) {
    const unsigned form = packet.header & 0xf;
    if (form == 0xc || form == 0xf) {
        packet.flags = Packet::address_follows;
    } else if (form > word_is1 || !parse_address(cursor, form, packet)) {
        return;
    }
    packet.kind = PacketKind::q;
    if (form != 0xf) packet.count = cursor.number();
}

bool Parser::parse_address(Cursor& cursor, unsigned form, Packet& packet) {
    const auto& layouts = address_layouts[form];
    if (layouts[0].size == 0) return false;
    const AddressLayout& layout = layouts[layouts[0].size > 1 && cursor.peek() >= 0x80];
    remember(layout.read(cursor.little_endian(layout.size - 1), history_[layout.age]));
    packet.address = history_[0] & ~std::uint64_t{1};
    packet.isa = last_isa();
    packet.flags |= Packet::has_address;
    return true;
}

}  // namespace braid::coresight::etm4
