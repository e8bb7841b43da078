#include "symbols/unwind/call_frames.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdlib>

#include "symbols/late_library.hpp"

namespace braid::symbols {
namespace {

struct FrameLibrary : LateLibrary {
    FrameLibrary() : LateLibrary("libdw.so.1", "unwinding stacks", "libdw1") {}

    BRAID_LATE_FUNCTION(dwarf_begin_elf);
    BRAID_LATE_FUNCTION(dwarf_cfi_addrframe);
    BRAID_LATE_FUNCTION(dwarf_cfi_end);
    BRAID_LATE_FUNCTION(dwarf_end);
    BRAID_LATE_FUNCTION(dwarf_frame_cfa);
    BRAID_LATE_FUNCTION(dwarf_frame_info);
    BRAID_LATE_FUNCTION(dwarf_frame_register);
    BRAID_LATE_FUNCTION(dwarf_getcfi);
    BRAID_LATE_FUNCTION(dwarf_getcfi_elf);
};

const FrameLibrary& frame_library() {
    static const FrameLibrary library;
    return library;
}

/// libdw gives even the simplest rules as expressions. Those get a form that needs no evaluation.
Recovery recovery_of(std::span<const Dwarf_Op> steps, bool is_location, const Architecture& architecture) {
    Recovery recovery{.is_in_memory = is_location && steps.back().atom != DW_OP_stack_value};
    if (steps.back().atom == DW_OP_stack_value) steps = steps.first(steps.size() - 1);
    const auto is = [&](std::initializer_list<std::uint8_t> codes) {
        return std::ranges::equal(steps, codes, {}, &Dwarf_Op::atom);
    };
    if (is({DW_OP_regx})) return Recovery::value(architecture.slot_of(steps[0].number));
    if (is({DW_OP_bregx})) {
        recovery.base = architecture.slot_of(steps[0].number);
        recovery.offset = static_cast<std::int64_t>(steps[0].number2);
    } else if (is({DW_OP_call_frame_cfa}) || is({DW_OP_call_frame_cfa, DW_OP_plus_uconst})) {
        recovery.base = Recovery::from_cfa;
        recovery.offset = steps.size() == 2 ? static_cast<std::int64_t>(steps[1].number) : 0;
    } else {
        for (const Dwarf_Op& step : steps) {
            recovery.expression.push_back({step.atom, step.number, step.number2});
        }
    }
    return recovery;
}

}  // namespace

void CallFrames::load_library() {
    frame_library();
}

CallFrames::CallFrames(const ElfFile& file, Table table) {
    const FrameLibrary& libdw = frame_library();
    if (table == Table::eh_frame) {
        frames_.reset(libdw.dwarf_getcfi_elf(file.handle()), libdw.dwarf_cfi_end);
    } else if (file.find_section(".debug_frame") || file.find_section(".zdebug_frame")) {
        const std::shared_ptr<Dwarf> owner(libdw.dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr),
                                           libdw.dwarf_end);
        frames_ = {owner, libdw.dwarf_getcfi(owner.get())};
    }
}

FrameRule CallFrames::rule_at(std::uint64_t address, const Architecture& architecture) const {
    const FrameLibrary& libdw = frame_library();
    Dwarf_Frame* frame = nullptr;
    if (!frames_ || libdw.dwarf_cfi_addrframe(frames_.get(), address, &frame) != 0) return {};
    const std::unique_ptr<Dwarf_Frame, decltype(&std::free)> owner(frame, std::free);
    bool is_signal = false;
    const int return_column = libdw.dwarf_frame_info(frame, nullptr, nullptr, &is_signal);

    Dwarf_Op room[3];
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (libdw.dwarf_frame_register(frame, return_column, room, &steps, &count) != 0) return {};
    if (count == 0 && steps) return {FrameRule::Kind::outermost};
    FrameRule rule{is_signal ? FrameRule::Kind::signal : FrameRule::Kind::called};
    rule.return_address =
        count == 0 ? Recovery::value(architecture.link) : recovery_of({steps, count}, true, architecture);
    if (libdw.dwarf_frame_cfa(frame, &steps, &count) != 0 || count == 0) return {};
    rule.cfa = recovery_of({steps, count}, false, architecture);

    // One that is said to be undefined is kept too: libdw says that of x86-64's rbx unless it was saved.
    const auto add = [&](int column) {
        const Slot slot = architecture.slot_of(column);
        if (slot == no_slot || column == return_column ||
            libdw.dwarf_frame_register(frame, column, room, &steps, &count) != 0 || count == 0)
            return;
        Recovery recovery = recovery_of({steps, count}, true, architecture);
        const bool is_cfa = recovery.base == Recovery::from_cfa && !recovery.is_in_memory && !recovery.offset;
        if (slot != architecture.stack_pointer || !is_cfa)
            rule.registers.emplace_back(slot, std::move(recovery));
    };
    for (int column = 0; column < architecture.general_count; ++column) {
        add(column);
    }
    constexpr int powerpc_link_column = 65;
    add(powerpc_link_column);
    return rule;
}

}  // namespace braid::symbols
