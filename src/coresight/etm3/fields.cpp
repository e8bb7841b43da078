#include "coresight/etm3/fields.hpp"

namespace braid::coresight::etm3 {

Fields::Fields(const Config& config)
    : context_id_size_((1U << (config.etmcr >> 14 & 3)) / 2),
      timestamp_width_(config.etmccer & 1U << 29 ? 64 : 48),
      is_cycle_accurate_(config.etmcr & 1U << 12),
      is_ptm_(config.protocol == Protocol::ptm),
      is_microcontroller_(config.profile == Profile::microcontroller),
      has_short_exceptions_(is_ptm_ || (config.etmidr & 1U << 20 && (config.etmidr >> 4 & 0xf) >= 4)),
      has_alternative_isa_(is_ptm_ || (config.etmidr >> 4 & 0xf) >= 3),
      has_hypervisor_(config.etmccer & 1U << 26),
      has_gray_timestamps_(config.etmccer != 0 && !(config.etmccer & 1U << 28)) {}

void Fields::parse_shared(Cursor& cursor, Packet& packet) {
    switch (packet.header) {
        case 0x0c:
            packet.kind = PacketKind::trigger;
            return;
        case 0x42:
        case 0x46:
            packet.kind = PacketKind::timestamp;
            packet.flags = Packet::has_timestamp;
            packet.value = timestamp_ = cursor.continued(timestamp_width_).applied_to(timestamp_);
            packet.timestamp = has_gray_timestamps_ ? from_gray_code(timestamp_) : timestamp_;
            return;
        case 0x66:
            packet.kind = PacketKind::ignore;
            return;
        case 0x76:
            packet.kind = PacketKind::exception_return;
            return;
        case 0x3c:
            context_.has_vmid = true;
            context_.vmid = cursor.byte();
            break;
        case 0x6e:
            parse_context_id(cursor);
            break;
        default:
            return;
    }
    packet.kind = PacketKind::context;
    packet.flags = Packet::has_context;
    packet.context = context_;
}

Fields::Target Fields::parse_target(Cursor& cursor, unsigned first, Packet& packet) const {
    Target target = {{first >> 1 & 0x3f, 6}, isa_};
    const auto append = [&](unsigned byte, unsigned width) {
        target.bits.value |= std::uint64_t{byte & ((1U << width) - 1)} << target.bits.width;
        target.bits.width += width;
    };
    unsigned byte = first;
    while (byte & 0x80 && target.bits.width < 27) {
        byte = cursor.byte();
        const bool has_flag = has_short_exceptions_ && !(byte & 0x80);
        target.more = has_flag && byte & 0x40;
        append(byte, has_flag ? 6 : 7);
    }
    if (!(byte & 0x80)) return target;

    byte = cursor.byte();
    if (byte & 0x80 && !is_ptm_) {
        // The deprecated form holds an exception taken in A32.
        packet.value = byte >> 3 & 7;
        packet.flags |= Packet::has_exception | (byte & 0x40 ? Packet::cancels : 0);
        target.isa = Isa::a32;
    } else {
        target.more = byte & 0x40;
        target.isa = byte & 0x20 ? Isa::jazelle : byte & 0x10 ? Isa::t32 : Isa::a32;
        if (!(byte & 0x38) && !is_ptm_) packet.kind = PacketKind::bad;
    }
    append(byte, target.isa == Isa::a32 ? 3 : target.isa == Isa::t32 ? 4 : 5);
    return target;
}

void Fields::parse_branch(Cursor& cursor, unsigned first, Packet& packet) {
    const Target target = parse_target(cursor, first, packet);
    if (target.more) parse_exception(cursor, packet);
    arrive(target, packet);
}

void Fields::parse_waypoint(Cursor& cursor, Packet& packet) {
    const Target target = parse_target(cursor, cursor.byte(), packet);
    if (target.more && target.bits.width > 27) alternative_isa_ = cursor.byte() & 0x40;
    arrive(target, packet);
}

void Fields::parse_exception(Cursor& cursor, Packet& packet) {
    const unsigned first = cursor.byte();
    context_.security = first & 1 ? Security::non_secure : Security::secure;
    alternative_isa_ = first & 0x40;
    packet.value = first >> 1 & 0xf;
    if (first & 0x20 && !is_ptm_) packet.flags |= Packet::cancels;
    if (first & 0x80) {
        // With bit 6 set this is already the last byte, which says where a load or store multiple will
        // resume.
        const unsigned second = cursor.byte();
        if (is_ptm_ || !(second & 0x40)) {
            if (is_ptm_ || is_microcontroller_) packet.value |= (second & 0x1f) << 4;
            context_.exception_level = second & 0x20 ? 2 : -1;
            if (second & 0x80 && !is_ptm_) cursor.byte();
        }
    }
    packet.context = context_;
    packet.flags |= Packet::has_context | (packet.value != 0 ? Packet::has_exception : 0);
}

}  // namespace braid::coresight::etm3
