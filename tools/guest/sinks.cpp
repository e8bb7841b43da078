#include "guest/sinks.hpp"

#include <algorithm>

#include "base/bits.hpp"

namespace braid::guest {
namespace {

enum : std::uint32_t {
    RSZ = 0x004,
    STS = 0x00C,
    RRD = 0x010,
    RRP = 0x014,
    RWP = 0x018,
    CTL = 0x020,
    RWD = 0x024,
    MODE = 0x028,
    CBUFLEVEL = 0x030,
    DBALO = 0x118,
    FFSR = 0x300,
    FFCR = 0x304,
    AUTHSTATUS = 0xFB8,
    TMC_DEVID = 0xFC8,
};

constexpr std::uint32_t manual_flush = 1 << 6;
constexpr std::uint32_t stop_on_flush = 1 << 12;
constexpr std::uint32_t hardware_fifo = 2;

}  // namespace

Sink::Sink(const Ram& ram, std::uint64_t address, std::uint32_t part, std::uint32_t type, std::uint32_t unit)
    : Component(ram, address, part, type), unit_(unit) {}

void Sink::receive(Bytes frames, unsigned /*input*/) {
    if (!is_running_) return;
    const auto capacity = static_cast<std::uint32_t>(memory_.size());
    for (std::uint32_t count = 0; !frames.empty(); frames = frames.subspan(count)) {
        count = std::min<std::uint32_t>(frames.size(), capacity - write_);
        std::ranges::copy(frames.first(count), &memory_[write_]);
        write_ = (write_ + count) % capacity;
        unread_ = std::min(unread_ + count, capacity);
    }
    is_full_ |= unread_ == capacity;
    if (is_full_ && pushes_read_pointer_) read_ = write_;
    publish();
}

void Sink::after_read(std::uint32_t offset) {
    if (offset != RRD || (pushes_read_pointer_ && unread_ == 0)) return;
    if (is_running_) complain("read before the formatter has stopped", offset);
    read_ = (read_ + 4) % memory_.size();
    unread_ -= std::min(unread_, 4U);
    publish();
}

bool Sink::write(std::uint32_t offset, std::uint32_t value) {
    if (offset == FFCR && (value & manual_flush)) {
        flush_upstream();
        is_running_ &= !(value & stop_on_flush);
        value &= ~manual_flush;
    } else if (offset == CTL) {
        if (bit(value, 0) && !bit(get(CTL), 0)) {
            begin();
            is_full_ = false;
            is_running_ = true;
        }
        is_running_ &= bit(value, 0);
    } else if (offset == RRP && !memory_.empty()) {
        read_ = (value - origin_) * unit_ % memory_.size();
        if (read_ != write_) unread_ = (write_ + memory_.size() - read_) % memory_.size();
    } else if (offset == RWP && !memory_.empty()) {
        write_ = (value - origin_) * unit_ % memory_.size();
        unread_ = 0;
    }
    set(offset, value);
    publish();
    return false;
}

void Sink::publish() {
    set(RRP, origin_ + read_ / unit_);
    set(RWP, origin_ + write_ / unit_);
    set(FFSR, flag(!is_running_, 1));
    set(RRD, memory_.empty() ? UINT32_MAX : load<std::uint32_t>(&memory_[read_]));
}

Etb::Etb(const Ram& ram, std::uint64_t address, std::uint32_t bytes)
    : Sink(ram, address, 0x907, 0x21, 4), storage_(bytes) {
    memory_ = storage_;
    pushes_read_pointer_ = false;
    set(RSZ, bytes / 4);
    publish();
}

bool Etb::write(std::uint32_t offset, std::uint32_t value) {
    if (offset == RWD) {
        std::memcpy(&memory_[write_], &value, sizeof value);
        write_ = (write_ + 4) % memory_.size();
    }
    return Sink::write(offset, value);
}

void Etb::publish() {
    Sink::publish();
    set(STS, flag(is_full_, 0) | flag(!is_running_, 3));
}

Tmc::Tmc(const Ram& ram, std::uint64_t address, std::uint32_t bytes)
    : Sink(ram, address, 0x961, bytes ? 0x32 : 0x21, 1), ram_(ram), storage_(bytes) {
    memory_ = storage_;
    set(RSZ, bytes / 4);
    // A bus of 64 bits, and the kind. The ETR cannot scatter.
    set(TMC_DEVID, bytes ? 0x380 : 0x1000340);
    set(AUTHSTATUS, 3);
    publish();
}

void Tmc::receive(Bytes frames, unsigned input) {
    if (get(MODE) != hardware_fifo) return Sink::receive(frames, input);
    if (is_running_) send(frames);
}

void Tmc::begin() {
    if (storage_.empty()) {
        origin_ = get(DBALO);
        memory_ = {ram_.at(origin_), 4 * get(RSZ)};
        write_ = 0;
    }
    read_ = write_;
    unread_ = 0;
}

void Tmc::publish() {
    Sink::publish();
    set(STS, flag(is_full_, 0) | flag(!is_running_, 2) | flag(unread_ == 0, 4));
    set(CBUFLEVEL, unread_ / 4);
    if (unread_ == 0) set(RRD, UINT32_MAX);
}

}  // namespace braid::guest
