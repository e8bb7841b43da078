#include "kernel_abi/system_calls.hpp"

#include <sys/syscall.h>

#include <algorithm>
#include <map>

namespace braid::kernel_abi {
namespace {

constexpr SystemCall system_call_numbers[] = {
#include "system_calls.inc"
};

/// The first entry only keeps the array from being empty.
constexpr SystemCall numbers_of_32_bits[] = {
    {},
#include "system_calls_32.inc"
};

}  // namespace

std::span<const SystemCall> system_calls_of_32_bits() {
    return std::span<const SystemCall>(numbers_of_32_bits).subspan(1);
}

std::optional<long> system_call_number(std::string_view function) {
    // A tracepoint is named after the kernel's function, which for a few calls is not the call's name.
    static const std::map<std::string_view, std::string_view> renamed = {
        {"newstat", "stat"},        {"newlstat", "lstat"},        {"newfstat", "fstat"},
        {"newuname", "uname"},      {"umount", "umount2"},        {"sysctl", "_sysctl"},
        {"sendfile64", "sendfile"}, {"fadvise64_64", "fadvise64"}};
    const auto other = renamed.find(function);
    const std::string_view name = other == renamed.end() ? function : other->second;
    const auto* call = std::ranges::find(system_call_numbers, name, &SystemCall::name);
    return call == std::end(system_call_numbers) ? std::nullopt : std::optional(call->number);
}

}  // namespace braid::kernel_abi
