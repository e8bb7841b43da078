#include "symbols/unwind/architecture.hpp"

#include <elf.h>

#include "base/bytes.hpp"

namespace braid::symbols {
namespace {

template <std::size_t count>
constexpr std::array<Slot, count> slots_in_order(std::initializer_list<std::pair<Slot, Slot>> others = {}) {
    std::array<Slot, count> slots{};
    for (std::size_t number = 0; number < count; ++number) {
        slots[number] = static_cast<Slot>(number);
    }
    for (const auto& [number, slot] : others) {
        slots[number] = slot;
    }
    return slots;
}

constexpr Slot powerpc_link = 33;

constexpr Slot x86_64_slots[] = {0,  3,       2,       1,       4,       5,       6,       7,
                                 16, no_slot, no_slot, no_slot, no_slot, no_slot, no_slot, no_slot,
                                 8,  9,       10,      11,      12,      13,      14,      15};
constexpr Slot i386_slots[] = {0, 3, 1, 2, 6, 7, 5, 4, 8};
constexpr auto aarch64_slots = slots_in_order<33>();
constexpr auto arm_slots = slots_in_order<16>();
constexpr auto powerpc_slots =
    slots_in_order<37>({{33, no_slot}, {34, no_slot}, {35, no_slot}, {36, powerpc_link}});

constexpr Architecture x86_64_programs{EM_X86_64, 8, 17, 16, 7, 6, no_slot, UINT64_MAX, x86_64_slots};
constexpr Architecture i386_programs{EM_386, 4, 9, 8, 4, 5, no_slot, UINT32_MAX, i386_slots};
constexpr Architecture aarch64_programs{EM_AARCH64, 8, 32, 32, 31, 29, 30, UINT64_MAX >> 16, aarch64_slots};
constexpr Architecture arm_programs{EM_ARM, 4, 16, 15, 13, no_slot, 14, UINT32_MAX - 1, arm_slots};
constexpr Architecture powerpc_programs{EM_PPC,       4,          32,           32, 1, no_slot,
                                        powerpc_link, UINT32_MAX, powerpc_slots};
constexpr Architecture powerpc64_programs{EM_PPC64,     8,          32,           32, 1, no_slot,
                                          powerpc_link, UINT64_MAX, powerpc_slots};

}  // namespace

const Architecture* Architecture::find(std::string_view kernel, std::uint64_t abi) {
    if (abi != PERF_SAMPLE_REGS_ABI_32 && abi != PERF_SAMPLE_REGS_ABI_64) return nullptr;
    const bool is_wide = abi == PERF_SAMPLE_REGS_ABI_64;
    if (kernel.starts_with("x86") || kernel.ends_with("86"))
        return is_wide ? &x86_64_programs : &i386_programs;
    if (kernel.starts_with("aarch64") || kernel.starts_with("arm"))
        return is_wide ? &aarch64_programs : &arm_programs;
    if (kernel.starts_with("ppc") || kernel.starts_with("powerpc"))
        return is_wide ? &powerpc64_programs : &powerpc_programs;
    return nullptr;
}

std::uint64_t Architecture::registers_to_sample(std::string_view kernel) {
    const Architecture* widest =
        find(kernel,
             kernel.find("64") == std::string_view::npos ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
    std::uint64_t mask = 0;
    for (std::size_t number = 0; widest && number < widest->slots.size(); ++number) {
        if (widest->slots[number] != no_slot) mask |= std::uint64_t{1} << number;
    }
    return mask;
}

Registers Architecture::read(const kernel_abi::UserRegisters& sampled, std::endian order) const {
    Registers registers;
    const std::uint8_t* next = sampled.values;
    for (std::uint64_t left = sampled.mask; left != 0; left &= left - 1, next += 8) {
        const auto number = static_cast<std::size_t>(std::countr_zero(left));
        if (number >= slots.size() || slots[number] == no_slot) continue;
        const auto value = load<std::uint64_t>(next, order);
        registers.set(slots[number], word_size == 8 ? value : value & UINT32_MAX);
    }
    return registers;
}

Slot Architecture::slot_of(std::uint64_t dwarf_number) const {
    if (dwarf_number < general_count) return static_cast<Slot>(dwarf_number);
    // GCC's number for the link register, and the ABI's.
    return link == powerpc_link && (dwarf_number == 65 || dwarf_number == 108) ? link : no_slot;
}

}  // namespace braid::symbols
