#include "output/print/call_constants.hpp"

#include <algorithm>
#include <cstring>

#include "base/digits.hpp"
#include "output/print/constant_tables.hpp"
#include "text/buffer.hpp"

namespace braid::output {
namespace {

using constants::Constant;
using kernel_abi::Argument;

/// These never reach the program, but a tracer sees them.
constexpr std::pair<int, std::string_view> restart_errors[] = {
    {512, " ERESTARTSYS (To be restarted if SA_RESTART is set)"},
    {513, " ERESTARTNOINTR (To be restarted)"},
    {514, " ERESTARTNOHAND (To be restarted if no handler)"},
    {516, " ERESTART_RESTARTBLOCK (Interrupted by signal)"}};

}  // namespace

Processor processor_named(std::string_view machine) {
    const auto is_one_of = [&](std::initializer_list<std::string_view> prefixes) {
        return std::ranges::any_of(prefixes,
                                   [&](std::string_view prefix) { return machine.starts_with(prefix); });
    };
    if (machine.starts_with("x86") || machine.ends_with("86")) return x86;
    if (is_one_of({"arm", "aarch64"})) return arm;
    if (is_one_of({"ppc", "powerpc"})) return powerpc;
    if (is_one_of({"riscv", "loongarch"})) return generic_processor;
    return is_one_of({"mips", "sparc", "alpha", "parisc"}) ? unlike_processor : unknown_processor;
}

char* put_constant(char* out, Argument kind, std::uint64_t value, Processor processor) {
    char* const start = out;
    // They are all of type `int`, and the rest of the register may hold anything.
    const auto whole = static_cast<std::uint32_t>(value);
    std::uint32_t rest = whole;
    const auto add = [&](const Constant& constant) {
        const bool applies = constant.mask != 0 ? (whole & constant.mask) == constant.value
                                                : (rest & constant.value) == constant.value;
        if (!applies || !(constant.processors & processor)) return;
        out = put(out == start ? out : put(out, "|"), constant.name);
        rest &= ~constant.value;
    };
    const auto* found = std::ranges::find(constants::by_kind, kind, &constants::OfKind::kind);
    if (found != std::end(constants::by_kind)) {
        std::ranges::for_each(found->first, add);
        std::ranges::for_each(found->second, add);
    }
    if (out != start) return rest == 0 ? out : put_hexadecimal(put(out, "|0x"), rest);
    return rest == 0 || kind == Argument::signal ? put_decimal(out, rest)
                                                 : put_hexadecimal(put(out, "0x"), rest);
}

char* put_error(char* out, int number, Processor processor) {
    constexpr int deadlock_on_powerpc = 58;
    constexpr int last_common_error = 34;
    for (const auto& [restart, text] : restart_errors) {
        if (number == restart) return put(out, text);
    }
    if (processor == powerpc && number == deadlock_on_powerpc)
        return put(out, " EDEADLOCK (File locking deadlock error)");
    // Apart from that one, all the processors that braid runs on agree.
    const bool may_differ = processor == unlike_processor ? number > last_common_error || number == EAGAIN
                                                          : number == deadlock_on_powerpc;
    const char* name = may_differ ? nullptr : strerrorname_np(number);
    if (!name) return out;
    return put(put(put(put(put(out, " "), name), " ("), strerrordesc_np(number)), ")");
}

}  // namespace braid::output
