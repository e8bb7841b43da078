// Program Flow Trace (Arm IHI 0035, chapter 4), without cycle counts.

#include "simulate/trace_unit.hpp"

namespace braid::simulate {
namespace {

class PtmUnit : public TraceUnit {
public:
    explicit PtmUnit(const UnitOptions& options) : TraceUnit(options) {}

    void synchronise(Place place, std::uint32_t thread) override {
        put_alignment();
        put_instruction_sync(place, thread, false);
    }

    void start(Place place, std::uint32_t thread) override {
        flush();
        if (bytes().empty()) put_alignment();
        put_instruction_sync(place, thread, true);
    }

    void run(const Block& block, Place next) override {
        if (block.ending == Ending::plain || block.ending == Ending::system_call) return;
        const bool branched = block.branched_to(next.address);
        if (branched && !predict(block, next) && block.ending == Ending::indirect_branch) {
            flush();
            return put_address(next, false);
        }
        failures_ = failures_ << 1 | !(branched || block.ending == Ending::barrier);
        if (++outcome_count_ == 5) flush();
    }

    void enter_kernel(const Block& last, Place /*next*/) override {
        constexpr std::uint64_t vectors = 0xffff0000;
        const bool is_call = last.ending == Ending::system_call;
        flush();
        if (is_call || last.ending == Ending::plain) {  // A waypoint update says how far execution came.
            put(0x72);
            put_address({last.instructions.back(), last.set}, false);
        }
        put_address({vectors + (is_call ? 0x08 : 0x18), InstructionSet::a32}, true);
        put((is_call ? 10 : 14) << 1 | 1);  // Non-secure
    }

    void timestamp(std::uint64_t ticks) override {
        flush();
        put(0x42);
        // perf tells its decoder that timestamps have 48 bits. Seven bytes mean the same with 48 and with 64.
        put_timestamp(ticks, has_timestamp_ ? 1 : ticks >> 48 ? 9 : 7);
        has_timestamp_ = true;
    }

    void flush() override {
        if (outcome_count_ != 0) put(0x80 | (1U << outcome_count_ | failures_) << 1);
        failures_ = outcome_count_ = 0;
    }

private:
    void put_alignment() {
        flush();
        put(0x800000000000, 6);
        has_timestamp_ = false;
    }

    void put_instruction_sync(Place place, std::uint32_t thread, bool starts) {
        put(0x08);
        put(place.address | (place.set == InstructionSet::t32), 4);
        put(starts << 5 | 0x09);  // Non-secure
        if (options_.context_ids) put(thread, 4);
        returns_.clear();
        last_ = place;
    }

    void put_address(Place place, bool exception_follows) {
        const bool thumb = place.set == InstructionSet::t32;
        const unsigned shift = thumb ? 1 : 2;
        const std::uint64_t changed = (place.address ^ last_.address) >> shift;
        unsigned size = 5;
        if (place.set == last_.set) {
            size = changed >> 26 ? 5 : changed >> 19 ? 4 : changed >> 12 ? 3 : changed >> 6 ? 2 : 1;
        }
        if (size == 1 && exception_follows) size = 2;
        last_ = place;

        std::uint64_t bits = place.address >> shift;
        put((size > 1) << 7 | (bits & 0x3f) << 1 | 1);
        bits >>= 6;
        for (unsigned index = 2; index < size; ++index, bits >>= 7) {
            put(bits | 0x80);
        }
        if (size == 1) return;
        put(exception_follows << 6 | (size < 5 ? bits & 0x3f : bits | (thumb ? 0x10 : 0x08)));
    }

    Place last_;
    unsigned failures_ = 0;  ///< The newest outcome is bit 0
    unsigned outcome_count_ = 0;
    bool has_timestamp_ = false;
};

}  // namespace

std::unique_ptr<TraceUnit> make_ptm_unit(const UnitOptions& options) {
    return std::make_unique<PtmUnit>(options);
}

}  // namespace braid::simulate
