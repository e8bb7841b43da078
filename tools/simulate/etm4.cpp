// ETMv4 (Arm IHI 0064, chapter 6) without speculation. For user space, ETE's packets are the same.

#include <algorithm>
#include <array>

#include "simulate/trace_unit.hpp"

namespace braid::simulate {
namespace {

class Etm4Unit : public TraceUnit {
public:
    explicit Etm4Unit(const UnitOptions& options) : TraceUnit(options) {}

    void synchronise(Place place, std::uint32_t thread) override {
        put_trace_info();
        put_address_with_context(place, thread);
    }

    void start(Place place, std::uint32_t thread) override {
        flush();
        if (bytes().empty()) put_trace_info();
        put(0x04);
        returns_.clear();
        put_address_with_context(place, thread);
    }

    void run(const Block& block, Place next) override {
        if (block.ending == Ending::plain || block.ending == Ending::system_call) return;
        const bool branched = block.branched_to(next.address);
        outcomes_ |= std::uint64_t{branched || block.ending == Ending::barrier} << outcome_count_;
        if (++outcome_count_ == 64) flush();
        if (branched && !predict(block, next) && block.ending == Ending::indirect_branch) put_address(next);
    }

    void enter_kernel(const Block& last, Place next) override {
        constexpr unsigned call = 2;
        constexpr unsigned interrupt = 14;
        flush();
        put(0x06);
        put((last.ending == Ending::system_call ? call : interrupt) << 1 | 1);
        put_address(next);
    }

    void timestamp(std::uint64_t ticks) override {
        flush();
        put(0x02);
        put_timestamp(ticks, has_timestamp_ ? 1 : 9);
        has_timestamp_ = true;
    }

    void flush() override {
        while (outcome_count_ != 0) {
            const unsigned count = put_atom_packet();
            outcomes_ >>= count;
            outcome_count_ -= count;
        }
    }

private:
    /// Chooses the format that holds the most of the oldest outcomes, and returns how many.
    unsigned put_atom_packet() {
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
            if (pattern.count > outcome_count_ || outcomes_ % (1U << pattern.count) != pattern.outcomes)
                continue;
            put(pattern.header);
            return pattern.count;
        }
        constexpr unsigned headers[] = {0xf6, 0xd8, 0xf8};
        const unsigned count = std::min(outcome_count_, 3U);
        put(headers[count - 1] | outcomes_ % (1U << count));
        return count;
    }

    void put_trace_info() {
        flush();
        put(0, 8);
        put(0x80000000, 4);
        put(0x000101, 3);
        history_.fill({});
        returns_.clear();
        has_timestamp_ = false;
    }

    void put_address(Place place) {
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

    void put_address_with_context(Place place, std::uint32_t thread) {
        const bool is_64_bit = place.set == InstructionSet::a64;
        put(is_64_bit ? 0x85 : place.set == InstructionSet::t32 ? 0x83 : 0x82);
        put_long_address(place, is_64_bit);
        put(0x20 | is_64_bit << 4 | options_.context_ids << 7);  // Non-secure EL0
        if (options_.context_ids) put(thread, 4);
        remember(place);
    }

    void put_long_address(Place place, bool is_64_bit) {
        const bool thumb = place.set == InstructionSet::t32;
        put(place.address >> (thumb ? 1 : 2) & 0x7f);
        put(thumb ? place.address >> 8 : place.address >> 9 & 0x7f);
        put(place.address >> 16, is_64_bit ? 6 : 2);
    }

    void remember(Place place) { history_ = {place, history_[0], history_[1]}; }

    std::array<Place, 3> history_;
    std::uint64_t outcomes_ = 0;  ///< The oldest is bit 0
    unsigned outcome_count_ = 0;
    bool has_timestamp_ = false;
};

}  // namespace

std::unique_ptr<TraceUnit> make_etm4_unit(const UnitOptions& options) {
    return std::make_unique<Etm4Unit>(options);
}

}  // namespace braid::simulate
