#include "formats/capture/firmware/exceptions.hpp"

#include <algorithm>

#include "timeline/stored_class.hpp"

namespace braid::capture {
namespace {

constexpr std::uint16_t reset_exception = 1;
constexpr std::uint16_t first_irq = 16;

/// DDI 0403, B1.5.2, and SecureFault of Armv8-M.
std::string name_of_exception(std::size_t number) {
    constexpr std::string_view names[first_irq] = {
        "", "", "NMI", "HardFault", "MemManage",    "BusFault", "UsageFault", "SecureFault",
        "", "", "",    "SVCall",    "DebugMonitor", "",         "PendSV",     "SysTick"};
    if (number >= first_irq) return "IRQ " + std::to_string(number - first_irq);
    return names[number].empty() ? "exception " + std::to_string(number) : std::string(names[number]);
}

}  // namespace

std::optional<std::uint16_t> exception_of_etm(coresight::Protocol protocol, std::uint64_t number) {
    // Both keep the shortest encodings for the first eight interrupts.
    constexpr std::uint16_t first_long = first_irq + 8;
    constexpr std::uint8_t etm3_numbers[first_long] = {0,  17, 18, 19, 20, 21, 22, 23, 16, 6, 2, 11,
                                                       12, 4,  14, 15, 0,  1,  7,  3,  0,  5, 0, 0};
    constexpr std::uint64_t etm4_irq_base = 0x200;
    if (protocol == coresight::Protocol::etm3) {
        if (number < first_long) number = etm3_numbers[number];
    } else if (number >= first_long) {
        number = number >= etm4_irq_base + 8 ? number - etm4_irq_base + first_irq : 0;
    }
    if (number == 0 || number >= exception_limit) return std::nullopt;
    return static_cast<std::uint16_t>(number);
}

ExceptionClasses::ExceptionClasses(timeline::Catalog& catalog, const std::vector<std::string>& handlers)
    : reset_(add_stored_class(catalog, "exception:reset", timeline::Role::event, {timing_member})) {
    namespace types = timeline::types;
    for (std::size_t number = reset_exception + 1; number < exception_limit; ++number) {
        std::string name = "exception:" + name_of_exception(number);
        if (number < handlers.size() && !handlers[number].empty()) name += " (" + handlers[number] + ")";
        pairs_[number] = {
            add_stored_class(catalog, name + ":begin", timeline::Role::span_begin,
                             {{"number", &types::u64}, {"tail_chained", &types::boolean}, timing_member}),
            add_stored_class(catalog, name + ":end", timeline::Role::span_end, {timing_member})};
    }
}

void ExceptionSpans::enter(Author& author, std::uint16_t number) {
    using timeline::Value;
    // No exception preempts itself, so then its return was missed.
    if (number == reset_exception || std::ranges::find(open_, number) != open_.end()) abandon(author);
    const bool is_chained = std::exchange(has_just_left_, false);
    if (number == reset_exception) author.add(classes_->reset());
    if (number <= reset_exception) return;
    author.add((*classes_)[number].begin, Value::integer(number),
               is_chained ? Value::integer(1, &timeline::types::boolean) : Value());
    open_.push_back(number);
    if (!author.can_measure()) abandon(author);
}

void ExceptionSpans::leave(Author& author, std::uint16_t number) {
    if (number <= reset_exception) return;
    if (!author.can_measure() || (!open_.empty() && open_.back() != number)) abandon(author);
    author.add((*classes_)[number].end);
    if (!open_.empty()) open_.pop_back();
    has_just_left_ = true;
}

void ExceptionSpans::leave_innermost(Author& author) {
    if (!open_.empty()) leave(author, open_.back());
    has_just_left_ = true;
}

void ExceptionSpans::resume(Author& author, std::uint16_t number) {
    if (!open_.empty() && open_.back() != number) abandon(author);
    has_just_left_ = false;
}

void ExceptionSpans::abandon(Author& author) {
    if (!open_.empty()) author.add_gap();
    forget();
}

void ExceptionSpans::forget() {
    open_.clear();
    has_just_left_ = false;
}

}  // namespace braid::capture
