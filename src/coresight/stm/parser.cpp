#include "coresight/stm/parser.hpp"

#include <algorithm>

#include "coresight/cursor.hpp"

namespace braid::coresight::stm {
namespace {

constexpr unsigned sync_ones = 21;

struct Opcode {
    PacketKind kind = PacketKind::bad;
    std::uint8_t bits = 0;
    std::uint16_t flags = 0;
};

constexpr std::uint16_t timed = Packet::has_timestamp;
constexpr std::uint16_t marked = Packet::marked;
using enum PacketKind;

// The opcodes n, Fn and F0n. FF starts a synchronisation.
// clang-format off
constexpr Opcode opcodes[3][16] = {
    {{ignore}, {master, 8}, {master_error, 8}, {channel, 8},
     {data, 8}, {data, 16}, {data, 32}, {data, 64},
     {data, 8, marked | timed}, {data, 16, marked | timed}, {data, 32, marked | timed}, {data, 64, marked | timed},
     {data, 4}, {data, 4, marked | timed}, {flag, 0, marked | timed}, {}},
    {{}, {master, 16}, {global_error, 8}, {channel, 16},
     {data, 8, timed}, {data, 16, timed}, {data, 32, timed}, {data, 64, timed},
     {data, 8, marked}, {data, 16, marked}, {data, 32, marked}, {data, 64, marked},
     {data, 4, timed}, {data, 4, marked}, {flag, 0, marked}, {}},
    {{version, 4}, {ignore, 0, timed}, {}, {},
     {}, {}, {trigger, 8}, {trigger, 8, timed},
     {frequency, 32}, {frequency, 32, timed}},
};
// clang-format on

}  // namespace

bool Parser::take(unsigned nibble, std::uint64_t offset) {
    // No packet holds this many ones, so a synchronisation counts wherever it falls.
    const bool synchronises = nibble == 0 && ones_ == sync_ones;
    if (ones_ == 0) ones_offset_ = offset;
    ones_ = nibble == 0xf ? std::min(ones_ + 1U, sync_ones) : 0;
    if (synchronises) {
        packet_ = {.offset = stage_ == Stage::alignment ? packet_.offset : ones_offset_,
                   .kind = alignment,
                   .header = 0xff};
        stage_ = Stage::idle;
        return true;
    }
    switch (stage_) {
        case Stage::unsynchronised:
            return false;
        case Stage::idle:
            packet_ = {.offset = offset};
            return take_opcode(nibble);
        case Stage::opcode:
            return take_opcode(nibble);
        case Stage::alignment:
            return nibble != 0xf && fail();
        case Stage::payload:
            packet_.value = packet_.value << 4 | nibble;
            return --nibbles_left_ == 0 && end_payload();
        case Stage::timestamp_size:
            if (nibble == 0xf) return fail();
            nibbles_left_ = nibble == 0xe ? 16 : nibble == 0xd ? 14 : nibble;
            timestamp_width_ = nibbles_left_ * 4;
            stage_ = Stage::timestamp;
            return nibbles_left_ == 0 && end_timestamp();
        default:
            packet_.timestamp = packet_.timestamp << 4 | nibble;
            return --nibbles_left_ == 0 && end_timestamp();
    }
}

bool Parser::take_opcode(unsigned nibble) {
    const unsigned header = packet_.header = static_cast<std::uint16_t>(packet_.header << 4 | nibble);
    if (header == 0xf || header == 0xf0 || header == 0xff) {
        stage_ = header == 0xff ? Stage::alignment : Stage::opcode;
        return false;
    }
    const Opcode& opcode = opcodes[(header > 0xf) + (header > 0xff)][nibble];
    if (opcode.kind == bad) return fail();
    packet_.kind = opcode.kind;
    packet_.count = opcode.bits;
    packet_.flags = opcode.flags;
    nibbles_left_ = opcode.bits / 4;
    stage_ = Stage::payload;
    return nibbles_left_ == 0 && end_payload();
}

bool Parser::end_payload() {
    if (packet_.kind == version) {
        if (packet_.value != 3 && packet_.value != 4) return fail();
        gray_timestamps_ = packet_.value == 4;
    }
    stage_ = packet_.has(Packet::has_timestamp) ? Stage::timestamp_size : Stage::idle;
    return stage_ == Stage::idle;
}

bool Parser::end_timestamp() {
    timestamp_ = Cursor::Update{packet_.timestamp, timestamp_width_}.applied_to(timestamp_);
    packet_.timestamp = gray_timestamps_ ? from_gray_code(timestamp_) : timestamp_;
    stage_ = Stage::idle;
    return true;
}

bool Parser::fail() {
    packet_ = {.offset = packet_.offset, .reason = Reason::bad_packet, .header = packet_.header};
    stage_ = Stage::unsynchronised;
    return true;
}

}  // namespace braid::coresight::stm
