#pragma once

#include "coresight/follower/code.hpp"

namespace braid::coresight::etm3 {

/// Data barriers and waits mean nothing to ETMv3.
constexpr InstructionType traced_type(InstructionType type) {
    return type < InstructionType::data_barrier ? type : InstructionType::other;
}

/// The filters and forms of T32 once for each outcome, with what follows from it worked out.
class T32Shortcuts {
public:
    static constexpr std::size_t entry_of(std::size_t top, std::size_t taken) { return 2 * top + taken; }

    constexpr T32Shortcuts() {
        endings_[0].value = 0;
        for (const bool taken : {false, true}) {
            const std::size_t first = 1 + taken * isa::T32Forms::count;
            for (std::size_t index = 0; index < isa::T32Forms::count; ++index) {
                endings_[first + index] = ending_of(isa::t32_forms[index], taken);
            }
            for (std::uint32_t top = 0; top <= 0xff; ++top) {
                add_entry(top, taken, first);
            }
        }
    }

    /// A form whose target, counted from the instruction's end, is wherever execution goes on. Family 0
    /// covers anything, as a plain instruction.
    const isa::T32Form& ending(std::uint32_t opcode, isa::T32Family family) const {
        return family.pick(endings_.data(), opcode);
    }

    /// A short branch that was not taken needs only its tag, and passes the filter to spare a misprediction.
    isa::T32Filters<512> filters;
    std::array<std::uint64_t, 512> tags{};

private:
    constexpr void add_entry(std::uint32_t top, bool taken, std::size_t first_ending) {
        const Instruction sample = isa::classify_t32(0, top << 8);
        const bool passes = !taken && sample.size == 2 && is_direct(sample.type);
        const Instruction known = passes ? sample : Instruction{.size = sample.size};
        const auto flags = static_cast<std::uint16_t>(flags_of(known) | taken * Element::taken);
        const std::size_t entry = entry_of(top, taken);
        filters.set(entry, passes ? isa::T32Pattern::none : isa::t32_pattern(top),
                    isa::t32_forms.family_of(top).moved_by(first_ending));
        tags[entry] = Tag{.isa = Isa::t32, .type = known.type, .size = known.size, .flags = flags}.word();
    }

    static constexpr isa::T32Form ending_of(isa::T32Form form, bool taken) {
        if (!taken) {
            form.low_mask = form.high_mask = 0;
            form.is_indirect = false;
        }
        form.distance = taken ? form.distance - form.size : 0;
        form.type = traced_type(form.type);
        return form;
    }

    std::array<isa::T32Form, 1 + 2 * isa::T32Forms::count> endings_{};
};

inline constexpr T32Shortcuts t32_shortcuts;

}  // namespace braid::coresight::etm3
