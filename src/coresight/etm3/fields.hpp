#pragma once

#include <braid/coresight/config.hpp>
#include <braid/coresight/frames.hpp>
#include <braid/coresight/packet.hpp>

#include <algorithm>
#include <bit>

#include "coresight/cursor.hpp"

namespace braid::coresight::etm3 {

/// The fields and packets that PTM inherited from ETMv3, with the state that they are compressed against.
class Fields {
public:
    static constexpr unsigned sync_zeros = 5;

    explicit Fields(const Config& config);

    /// A branch address packet without an exception, as most are.
    struct PlainBranch {
        std::uint32_t address = 0;
        Isa isa = Isa::unknown;
        std::uint8_t size = 0;  ///< 0 for any other packet, and for one that is cut short
    };

    /// A shortcut to `parse_branch` that takes no branch on the packet's length. Follow it with `accept`.
    PlainBranch peek_plain_branch(const Run& run, std::uint32_t index) const;

    void accept(const PlainBranch& branch) {
        address_ = branch.address;
        isa_ = branch.isa;
    }

    bool operator==(const Fields&) const = default;

protected:
    bool is_cycle_accurate() const { return is_cycle_accurate_; }

    /// Reads the packets that both protocols share, after their header. Leaves any other packet `bad`.
    void parse_shared(Cursor& cursor, Packet& packet);

    /// Reads the rest of a branch address that began with `first`, and any exception that comes with it.
    void parse_branch(Cursor& cursor, unsigned first, Packet& packet);

    /// Reads PTM's waypoint address, which has no exception.
    void parse_waypoint(Cursor& cursor, Packet& packet);

    void parse_context_id(Cursor& cursor);

    /// Takes in an I-sync's information byte and address.
    void synchronise(unsigned information, std::uint32_t address, Packet& packet);

private:
    /// An address's bits before alignment, which an exception's information may yet change.
    struct Target {
        Cursor::Update bits;
        Isa isa;
        bool more = false;
    };

    /// The context is copied whole straight after, which would have to wait for a store to part of it.
    template <class Member>
    static void update(Member& member, std::type_identity_t<Member> value) {
        if (member != value) [[unlikely]]
            member = value;
    }

    Target parse_target(Cursor& cursor, unsigned first, Packet& packet) const;
    void parse_exception(Cursor& cursor, Packet& packet);
    void arrive(const Target& target, Packet& packet);

    std::uint64_t timestamp_ = 0;
    std::uint32_t address_ = 0;
    Context context_;
    Isa isa_ = Isa::unknown;
    bool alternative_isa_ = false;

    std::uint8_t context_id_size_;
    std::uint8_t timestamp_width_;
    bool is_cycle_accurate_;
    bool is_ptm_;
    bool is_microcontroller_;
    bool has_short_exceptions_;
    bool has_alternative_isa_;
    bool has_hypervisor_;
    bool has_gray_timestamps_;
};

inline void Fields::parse_context_id(Cursor& cursor) {
    update(context_.has_context_id, context_id_size_ != 0);
    update(context_.context_id, static_cast<std::uint32_t>(cursor.little_endian(context_id_size_)));
}

inline void Fields::synchronise(unsigned information, std::uint32_t address, Packet& packet) {
    static constexpr Reason reasons[] = {Reason::none, Reason::start, Reason::overflow, Reason::debug_exit};
    packet.kind = PacketKind::instruction_sync;
    packet.reason = reasons[information >> 5 & 3];
    update(context_.security, information & 0x08 ? Security::non_secure : Security::secure);
    update(context_.exception_level, has_hypervisor_ && information & 0x02 ? 2 : -1);
    alternative_isa_ = has_alternative_isa_ && information & 0x04;
    packet.context = context_;
    packet.flags |= Packet::has_context;
    if (!is_ptm_ && information & 0x10) return arrive({{address, 32}, Isa::jazelle}, packet);
    arrive(address & 1 ? Target{{address >> 1, 31}, Isa::t32} : Target{{address >> 2, 30}, Isa::a32}, packet);
}

inline void Fields::arrive(const Target& target, Packet& packet) {
    const bool thumb = target.isa == Isa::t32 || target.isa == Isa::thumb_ee;
    const unsigned shift = thumb ? 1 : target.isa == Isa::jazelle ? 0 : 2;
    const Isa isa = !thumb ? target.isa : alternative_isa_ ? Isa::thumb_ee : Isa::t32;
    packet.address = address_ =
        static_cast<std::uint32_t>(target.bits.applied_to(address_ >> shift) << shift);
    packet.flags |= Packet::has_address | (isa != isa_ ? Packet::changes_isa : 0);
    packet.isa = isa_ = isa;
}

[[gnu::always_inline]] inline Fields::PlainBranch Fields::peek_plain_branch(const Run& run,
                                                                            std::uint32_t index) const {
    if (run.size < 8) return {};
    // Near the run's end, the load starts early enough to stay inside it.
    const std::uint32_t start = std::min(index, run.size - 8);
    const std::uint64_t bytes = load<std::uint64_t>(run.bytes + start) >> (index - start) * 8;
    const unsigned size = std::countr_zero((~bytes & 0x80808080) | std::uint64_t{1} << 39) / 8 + 1;
    const unsigned last = bytes >> (size - 1) * 8 & 0xff;
    const unsigned has_flag = has_short_exceptions_ & (size > 1);
    unsigned width = 7 * size - 1 - has_flag;
    Isa isa = isa_;
    if (size == 5) {
        if (last < 0x08 || last >= 0x20) return {};  // Reserved, Jazelle or an exception
        isa = last & 0x10 ? Isa::t32 : Isa::a32;
        width = last & 0x10 ? 31 : 30;
    }
    if ((last >> 6 & has_flag) | (size > run.size - index) | (isa > Isa::t32) | alternative_isa_) return {};
    const auto bits = static_cast<std::uint32_t>((bytes >> 1 & 0x3f) | (bytes >> 2 & 0x7f << 6) |
                                                 (bytes >> 3 & 0x7f << 13) | (bytes >> 4 & 0x7f << 20) |
                                                 (bytes >> 5 & 0xf << 27));
    const unsigned shift = isa == Isa::t32 ? 1 : 2;
    const std::uint32_t mask = (1U << width) - 1;
    return {((address_ >> shift & ~mask) | (bits & mask)) << shift, isa, static_cast<std::uint8_t>(size)};
}

}  // namespace braid::coresight::etm3
