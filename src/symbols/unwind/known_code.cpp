#include "symbols/unwind/known_code.hpp"

#include <elf.h>

#include <algorithm>

namespace braid::symbols {
namespace {

using namespace std::string_view_literals;

std::string_view code_at(const ElfFile& file, std::uint64_t address) {
    return as_text(file.bytes_at(address));
}

/// The kernel has saved the registers in this order, from `offset` above the stack pointer.
FrameRule signal_frame(const Architecture& architecture, std::int64_t offset, std::span<const Slot> order) {
    FrameRule rule{FrameRule::Kind::signal};
    for (const Slot slot : order) {
        const Recovery saved = Recovery::saved_at(architecture.stack_pointer, offset);
        offset += architecture.word_size;
        if (slot == architecture.stack_pointer) {
            rule.cfa = saved;
        } else if (slot == architecture.program_counter) {
            rule.return_address = saved;
        } else {
            rule.registers.emplace_back(slot, saved);
        }
    }
    return rule;
}

/// As at a function's first instruction.
FrameRule frame_on_entry(const Architecture& architecture, FrameRule::Kind kind = FrameRule::Kind::called) {
    const Slot stack = architecture.stack_pointer;
    if (architecture.link != no_slot)
        return {kind, Recovery::value(stack), Recovery::value(architecture.link)};
    return {kind, Recovery::value(stack, architecture.word_size), Recovery::saved_at(stack, 0)};
}

FrameRule x86_64_rule_without_frame(const ElfFile& file, std::uint64_t address, bool is_in_plt,
                                    const Architecture& architecture) {
    const auto is_at = [&](int distance, std::string_view bytes) {
        return code_at(file, address + distance).starts_with(bytes);
    };
    constexpr auto end_branch = "\xf3\x0f\x1e\xfa"sv;
    constexpr auto set_up_frame = "\x55\x48\x89\xe5"sv;  // push %rbp; mov %rsp, %rbp
    constexpr auto system_call_and_test = "\x0f\x05\x48\x85\xc0"sv;

    // glibc ends the table of `clone` before its system call, since it would be wrong for the child.
    if (is_at(0, system_call_and_test)) return frame_on_entry(architecture);
    if (is_at(-2, system_call_and_test)) return frame_on_entry(architecture, FrameRule::Kind::cloning);
    if (is_at(0, end_branch) || is_at(0, set_up_frame) || is_at(0, "\xc3"))
        return frame_on_entry(architecture);
    if (is_at(-1, set_up_frame)) {
        return {FrameRule::Kind::called, Recovery::value(architecture.stack_pointer, 16),
                Recovery::saved_at(architecture.stack_pointer, 8)};
    }
    // A stub's jump through the GOT, but not the one to the resolver, before which the stubs have pushed.
    const bool jumps = (is_at(0, "\xff\x25") || is_at(0, "\xf2\xff\x25")) && !is_at(-6, "\xff\x35");
    return is_in_plt && jumps ? frame_on_entry(architecture) : FrameRule();
}

}  // namespace

FrameRule rule_of_signal_return(const ElfFile& file, std::uint64_t address,
                                const Architecture& architecture) {
    // Each loads the number of rt_sigreturn, and calls. The offsets are those of the registers in the
    // kernel's `struct rt_sigframe`.
    const std::string_view code = code_at(file, address);
    if (architecture.machine == EM_X86_64 && code.starts_with("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv)) {
        constexpr Slot order[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};
        return signal_frame(architecture, 40, order);
    }
    if (architecture.machine == EM_AARCH64 && code.starts_with("\x68\x11\x80\xd2\x01\0\0\xd4"sv))
        return signal_frame(architecture, 312, architecture.slots);
    return {};
}

FrameRule rule_without_frame(const ElfFile& file, std::uint64_t address, const Architecture& architecture) {
    const auto section = std::ranges::find_if(file.sections(), [&](const Section& each) {
        return each.executable && address - each.address < each.size;
    });
    const std::string_view name = section == file.sections().end() ? "" : section->name;
    if ((name == ".init" || name == ".fini") && address == section->address)
        return frame_on_entry(architecture);
    const bool is_in_plt = name.starts_with(".plt") || name == ".iplt";
    if (architecture.machine == EM_X86_64)
        return x86_64_rule_without_frame(file, address, is_in_plt, architecture);
    // Only the header, which calls the resolver, uses the stack.
    const unsigned header_size = name != ".plt" ? 0 : architecture.machine == EM_ARM ? 20 : 32;
    if (is_in_plt && architecture.link != no_slot && address - section->address >= header_size)
        return frame_on_entry(architecture);
    return {};
}

bool is_at_entry_point(const ElfFile& file, std::uint64_t address) {
    // A library's entry point may be just the start of its code. The loader goes on to run the constructors.
    const bool is_program = file.type() == ET_EXEC || file.find_section(".interp");
    const unsigned size = is_program ? 48 : file.find_section(".init") ? 0 : 128;
    return file.entry() != 0 && address - (file.entry() & ~std::uint64_t{1}) < size;
}

}  // namespace braid::symbols
