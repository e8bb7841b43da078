#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace braid::kernel_abi {

struct SystemCall {
    std::string_view name;
    long number;
};

std::span<const SystemCall> native_system_calls();

/// Those of 32-bit programs on this 64-bit processor. Empty where its headers do not list them.
std::span<const SystemCall> system_calls_of_32_bits();

/// This processor's number for the call that `syscalls:sys_enter_FUNCTION` traces. Nothing if the call is
/// newer than the headers that braid was built with.
std::optional<long> system_call_number(std::string_view function,
                                       std::span<const SystemCall> table = native_system_calls());

}  // namespace braid::kernel_abi
