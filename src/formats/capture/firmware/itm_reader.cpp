#include "formats/capture/firmware/itm_reader.hpp"

namespace braid::capture {
namespace {

using coresight::Element;
using coresight::ElementKind;
using coresight::Reason;

/// Nearly any bytes parse as ITM packets, such as those that a serial port reads while the chip's clock
/// changes. So packets that lie between two bad ones this close are taken for noise.
constexpr std::uint64_t longest_noise = 16;

}  // namespace

ItmReader::ItmReader(const SourceTrace& trace, Dating dating)
    : MessageReader(std::move(dating)),
      feed_(trace, [this](std::span<const Element> elements) { take(elements); }),
      // ITM_TCR.TSPrescale divides by 1, 4, 16 or 64.
      prescale_shift_((trace.source.config.itmtcr >> 8 & 3) * 2) {}

bool ItmReader::advance() {
    if (feed_.advance()) return true;
    release_suspects();
    return false;
}

[[gnu::always_inline]] inline void ItmReader::accept(const Element& element) {
    if (element.has(Element::after_overflow) || element.reason == Reason::overflow) [[unlikely]]
        queue_.add_loss(Message::Kind::overflow, element.offset);
    const Dating::Basis basis = queue_.dating().basis;
    if (element.kind == ElementKind::local_timestamp) {
        ++local_timestamps_;
        ticks_ += std::uint64_t{element.count} << prescale_shift_;
        if (basis == Dating::Basis::local_timestamps)
            queue_.stamp(ticks_, element.size == 0 ? Accuracy::exact : Accuracy::delayed);
    } else if (element.kind >= ElementKind::message) {
        if (basis == Dating::Basis::global_timestamps) queue_.pass_over_waiting();
        const bool is_stimulus = element.kind == ElementKind::message;
        Message& message =
            queue_.add(is_stimulus ? Message::Kind::stimulus : Message::Kind::hardware, element.offset);
        message.value = element.payload();
        message.channel = element.channel();
        message.bits = element.size;
    } else if (element.kind == ElementKind::timestamp && basis == Dating::Basis::global_timestamps) {
        // It may be periodic, and then only bounds the times before it.
        queue_.stamp(element.timestamp(), Accuracy::delayed);
    } else if (element.kind == ElementKind::timestamp) {
        queue_.add(Message::Kind::global_timestamp, element.offset).value = element.timestamp();
    }
}

void ItmReader::take(std::span<const Element> elements) {
    for (const Element& element : elements) {
        if (trouble_ && element.offset > *trouble_ + longest_noise) [[unlikely]]
            release_suspects();
        if (element.kind == ElementKind::no_sync) [[unlikely]] {
            take_trouble(element);
        } else if (trouble_) [[unlikely]] {
            suspects_.push_back(element);
        } else {
            accept(element);
        }
    }
}

void ItmReader::take_trouble(const Element& element) {
    if (element.reason >= Reason::bad_packet) {
        suspects_.clear();
        if (!std::exchange(has_told_of_damage_, true)) queue_.add_loss(Message::Kind::damage, element.offset);
    } else if (element.reason != Reason::start) {
        release_suspects();
        queue_.add_loss(Message::Kind::overflow, element.offset);
    }
    trouble_ = element.offset;
}

void ItmReader::release_suspects() {
    for (const Element& element : suspects_) {
        accept(element);
    }
    suspects_.clear();
    trouble_.reset();
    has_told_of_damage_ = false;
}

}  // namespace braid::capture
