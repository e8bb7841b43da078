#include "guest/etm.hpp"

#include <chrono>
#include <utility>

#include "base/bits.hpp"

namespace braid::guest {
namespace {

using simulate::Ending;
using simulate::Place;
using Exception = simulate::Etm4Unit::Exception;

enum : std::uint32_t {
    TRCPRGCTLR = 0x004,
    TRCSTATR = 0x00C,
    TRCCONFIGR = 0x010,
    TRCSYNCPR = 0x034,
    TRCCCCTLR = 0x038,
    TRCTRACEIDR = 0x040,
    TRCVICTLR = 0x080,
    TRCVIIECTLR = 0x084,
    TRCVISSCTLR = 0x088,
    TRCIDR0 = 0x1E0,
    TRCOSLAR = 0x300,
    TRCOSLSR = 0x304,
    TRCPDCR = 0x310,
    TRCPDSR = 0x314,
    TRCACVR0 = 0x400,
    TRCITCTRL = 0xF00,
    TRCCLAIMSET = 0xFA0,
    TRCCLAIMCLR = 0xFA4,
    TRCAUTHSTATUS = 0xFB8,
    TRCDEVARCH = 0xFBC,
};

constexpr unsigned comparator_count = 8;
constexpr std::uint32_t started = 1 << 9;

/// The others are for management, and stay open under the OS lock (IHI 0064, 7.2).
bool is_trace_register(std::uint32_t offset) {
    return offset < TRCOSLAR || (offset >= TRCACVR0 && offset < TRCITCTRL) || offset == TRCCLAIMSET ||
           offset == TRCCLAIMCLR;
}

}  // namespace

Etm::Etm(const Ram& ram, std::uint64_t address) : Component(ram, address, 0x95E, 0x13) {
    std::uint32_t offset = TRCIDR0;
    for (const std::uint32_t value : {0x28000EA1, 0x4100F403, 0x488, 0x0D7B0004, 0x11170004, 0x28C7081E}) {
        set(std::exchange(offset, offset + 4), value);
    }
    set(TRCSTATR, 3);
    set(TRCOSLSR, 0xA);
    set(TRCPDSR, 1);
    set(TRCAUTHSTATUS, 0xCC);
    set(TRCDEVARCH, 0x47704A13);
}

void Etm::after_read(std::uint32_t offset) {
    if (bit(get(TRCOSLSR), 1) && is_trace_register(offset)) complain("read under the OS lock", offset);
}

bool Etm::write(std::uint32_t offset, std::uint32_t value) {
    if (offset == TRCOSLAR) {
        set(TRCOSLSR, 8 | flag(bit(value, 0), 1));
    } else if (bit(get(TRCOSLSR), 1) && is_trace_register(offset)) {
        complain("write under the OS lock", offset);
    } else if (offset == TRCPRGCTLR) {
        if (bit(value, 0) != is_enabled()) is_enabled() ? disable() : enable();
        set(TRCSTATR, is_enabled() ? 0 : 3);
    } else if (is_enabled() && offset != TRCPDCR) {
        complain("programming while it traces", offset);
    }
    return true;
}

void Etm::enable() {
    const std::uint32_t options = get(TRCCONFIGR);
    encoder_.emplace(simulate::UnitOptions{.context_ids = bit(options, 6),
                                           .timestamps = bit(options, 11),
                                           .return_stack = bit(options, 12),
                                           .branch_broadcast = bit(options, 3),
                                           .cycle_threshold = bit(options, 4) ? get(TRCCCCTLR) : 0});
    last_ = nullptr;
    is_following_ = false;
    postponed_.clear();
    since_sync_ = 0;
}

void Etm::disable() {
    if (is_following_) stamp();
    flush_upstream();
    encoder_.reset();
}

void Etm::flush_upstream() {
    if (!encoder_) return;
    encoder_->flush();
    send_packets();
}

void Etm::send_packets() {
    if (encoder_->bytes().empty()) return;
    frames_.clear();
    simulate::add_frames(frames_, static_cast<std::uint8_t>(get(TRCTRACEIDR)), encoder_->bytes());
    since_sync_ += encoder_->bytes().size();
    encoder_->forget_bytes();
    send(frames_);
}

/// The counter runs in step with the guest's clock, but from another origin, as on boards without FEAT_TRF.
void Etm::stamp() {
    unstamped_ = 0;
    if (!bit(get(TRCCONFIGR), 11)) return;
    encoder_->timestamp(
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count() / 16);
}

std::uint64_t Etm::comparator(unsigned index) const {
    return get(TRCACVR0 + 8 * index) | std::uint64_t{get(TRCACVR0 + 8 * index + 4)} << 32;
}

/// ViewInst: the exception level, the start and stop points, and the ranges, whose ends are included.
bool Etm::views(std::uint64_t address) {
    const std::uint32_t points = get(TRCVISSCTLR);
    const std::uint32_t ranges = get(TRCVIIECTLR) & 0xF;
    bool is_included = ranges == 0;
    for (unsigned index = 0; (points || ranges) && index < comparator_count; ++index) {
        if (bit(points, index) && address == comparator(index)) set(TRCVICTLR, get(TRCVICTLR) | started);
        if (bit(points, 16 + index) && address == comparator(index))
            set(TRCVICTLR, get(TRCVICTLR) & ~started);
        is_included |=
            bit(ranges, index) && address >= comparator(2 * index) && address <= comparator(2 * index + 1);
    }
    return is_included && (get(TRCVICTLR) & started) &&
           !bit(get(TRCVICTLR), 20 + Place{address}.is_in_kernel());
}

void Etm::leave_for(std::uint64_t address) {
    const Translation* block = std::exchange(last_, nullptr);
    const bool is_viewed = views(address);
    const bool has_branched = block && block->ending != Ending::plain && block->ending != Ending::system_call;
    if (block) {
        block->returns_from_exception ? encoder_->return_from_exception() : encoder_->run(*block, {address});
        needs_address_ = block->returns_from_exception;
        uncounted_ += (block->end - block->start().address) / 4;
    }
    if (has_branched) {
        unstamped_ += uncounted_;
        encoder_->count_cycles(std::exchange(uncounted_, 0));
    }
    if (!is_viewed) {
        if (std::exchange(is_following_, false)) stamp();
        return;
    }

    constexpr std::uint64_t timestamp_period = 2000;
    const bool is_due = since_sync_ >> get(TRCSYNCPR) != 0;
    const bool has_new_thread = has_branched && traced_context_id_ != context_id_;
    if (is_following_ && !needs_address_ && !has_new_thread && !(is_due && has_branched)) {
        if (has_branched && unstamped_ >= timestamp_period) stamp();
        return;
    }
    if (is_due) encoder_->synchronise({address}, context_id_);
    if (!is_following_) encoder_->start({address}, context_id_);
    if (is_following_ && !is_due) encoder_->arrive({address}, context_id_);
    if (is_due) since_sync_ = 0;
    traced_context_id_ = context_id_;
    is_following_ = true;
    needs_address_ = false;
    stamp();
}

void Etm::follow(const Translation& block) {
    leave_for(block.start().address);
    if (is_following_) last_ = &block;
    constexpr std::size_t fifo_size = 128;
    if (encoder_->bytes().size() >= fifo_size) send_packets();
}

void Etm::enter(const Translation& block, bool is_vector) {
    if (is_vector || !postponed_.empty()) return postponed_.push_back(&block);
    follow(block);
}

void Etm::learn_return_address(std::uint64_t address) {
    if (postponed_.empty()) return;
    if (last_) {
        const bool is_synchronous = (postponed_.front()->start().address & 0x180) == 0;
        const bool is_inside = is_synchronous && address >= last_->start().address && address < last_->end;
        const Exception exception = !is_synchronous                        ? Exception::interrupt
                                    : is_inside                            ? Exception::data_fault
                                    : last_->ending == Ending::system_call ? Exception::call
                                                                           : Exception::instruction_fault;
        if (!is_inside && last_->ending != Ending::system_call) leave_for(address);
        if (is_following_) encoder_->take_exception(exception, {address});
        last_ = nullptr;
        needs_address_ = true;
    }
    for (const Translation* block : postponed_) {
        follow(*block);
    }
    postponed_.clear();
}

}  // namespace braid::guest
