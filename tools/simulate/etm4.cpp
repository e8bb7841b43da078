#include "simulate/etm4.hpp"

#include <algorithm>
#include <utility>

namespace braid::simulate {

void Etm4Unit::synchronise(Place place, std::uint32_t thread) {
    put_trace_info();
    arrive(place, thread);
}

void Etm4Unit::start(Place place, std::uint32_t thread) {
    flush();
    if (!std::exchange(has_started_, true)) put_trace_info();
    put(0x04);
    returns_.clear();
    arrive(place, thread);
}

void Etm4Unit::run(const Block& block, Place next) {
    if (block.ending == Ending::plain || block.ending == Ending::system_call) return;
    const bool branched = block.branched_to(next.address);
    add_outcome(branched || block.ending == Ending::barrier);
    if (branched && !predict(block, next) &&
        (block.ending == Ending::indirect_branch || options_.branch_broadcast))
        put_address(next);
}

void Etm4Unit::enter_kernel(const Block& last, Place next) {
    take_exception(last.ending == Ending::system_call ? Exception::call : Exception::interrupt, next);
}

void Etm4Unit::take_exception(Exception exception, Place preferred_return) {
    flush();
    put(0x06);
    put(static_cast<unsigned>(exception) << 1 | 1);
    put_address(preferred_return);
}

void Etm4Unit::return_from_exception() {
    add_outcome(true);
    flush();
    put(0x07);
}

void Etm4Unit::arrive(Place place, std::uint32_t thread) {
    flush();
    const bool is_64_bit = place.set == InstructionSet::a64;
    put(is_64_bit ? 0x85 : place.set == InstructionSet::t32 ? 0x83 : 0x82);
    put_long_address(place, is_64_bit);
    put(0x20 | place.is_in_kernel() | is_64_bit << 4 | options_.context_ids << 7);  // Non-secure EL0 or EL1
    if (options_.context_ids) put(thread, 4);
    remember(place);
}

void Etm4Unit::count_cycles(std::uint64_t cycles) {
    cycles_ += cycles;
    if (options_.cycle_threshold == 0 || cycles_ < options_.cycle_threshold) return;
    flush();
    put(0x0e);  // Format 1, without a commit since TRCIDR0.COMMOPT is set
    put_number(std::exchange(cycles_, 0) - options_.cycle_threshold);
}

void Etm4Unit::timestamp(std::uint64_t ticks) {
    flush();
    put(0x02);
    put_timestamp(ticks, has_timestamp_ ? 1 : 9);
    has_timestamp_ = true;
}

void Etm4Unit::flush() {
    while (outcome_count_ != 0) {
        const unsigned count = put_atom_packet();
        outcomes_ >>= count;
        outcome_count_ -= count;
    }
}

void Etm4Unit::add_outcome(bool executed) {
    outcomes_ |= std::uint64_t{executed} << outcome_count_;
    if (++outcome_count_ == 64) flush();
}

/// Chooses the format that holds the most of the oldest outcomes, and returns how many.
unsigned Etm4Unit::put_atom_packet() {
    struct Pattern {
        unsigned count, outcomes, header;
    };
    static constexpr Pattern patterns[] = {{5, 0b11110, 0xf5}, {5, 0b00000, 0xd5}, {5, 0b01010, 0xd6},
                                           {5, 0b10101, 0xd7}, {4, 0b1110, 0xdc},  {4, 0b0000, 0xdd},
                                           {4, 0b1010, 0xde},  {4, 0b0101, 0xdf}};
    const unsigned taken = std::min({unsigned(std::countr_one(outcomes_)), outcome_count_ - 1, 23U});
    if (taken >= 3) {  // Format 6
        put((outcomes_ >> taken & 1 ? 0xc0 : 0xe0) | (taken - 3));
        return taken + 1;
    }
    for (const Pattern& pattern : patterns) {
        if (pattern.count > outcome_count_ || outcomes_ % (1U << pattern.count) != pattern.outcomes) continue;
        put(pattern.header);
        return pattern.count;
    }
    constexpr unsigned headers[] = {0xf6, 0xd8, 0xf8};
    const unsigned count = std::min(outcome_count_, 3U);
    put(headers[count - 1] | outcomes_ % (1U << count));
    return count;
}

void Etm4Unit::put_trace_info() {
    flush();
    put(0, 8);
    put(0x80000000, 4);
    const bool counts_cycles = options_.cycle_threshold != 0;
    put(counts_cycles ? 0x010901 : 0x000101, 3);
    if (counts_cycles) put_number(options_.cycle_threshold);
    history_.fill({});
    returns_.clear();
    has_timestamp_ = false;
}

void Etm4Unit::put_address(Place place) {
    flush();
    const unsigned thumb = place.set == InstructionSet::t32;
    const std::uint64_t changed = place.address ^ history_[0].address;
    const unsigned low_bits = thumb ? 8 : 9;
    const std::uint64_t first = place.address >> (low_bits - 7) & 0x7f;
    if (const auto match = std::ranges::find(history_, place); match != history_.end()) {
        put(0x90 + (match - history_.begin()));
    } else if (changed >> low_bits == 0) {
        put(0x95 + thumb);
        put(first);
    } else if (changed >> (low_bits + 8) == 0) {
        put(0x95 + thumb);
        put(first | 0x80);
        put(place.address >> low_bits);
    } else {
        put((changed >> 32 ? 0x9d : 0x9a) + thumb);
        put_long_address(place, changed >> 32);
    }
    remember(place);
}

void Etm4Unit::put_long_address(Place place, bool is_64_bit) {
    const bool thumb = place.set == InstructionSet::t32;
    put(place.address >> (thumb ? 1 : 2) & 0x7f);
    put(thumb ? place.address >> 8 : place.address >> 9 & 0x7f);
    put(place.address >> 16, is_64_bit ? 6 : 2);
}

void Etm4Unit::put_number(std::uint64_t number) {
    for (; number > 0x7f; number >>= 7) {
        put(number | 0x80);
    }
    put(number);
}

}  // namespace braid::simulate
