#pragma once

#include <optional>
#include <string_view>

namespace braid::kernel_abi {

/// This processor's number for the call that `syscalls:sys_enter_FUNCTION` traces. Nothing if the call is
/// newer than the headers that braid was built with.
std::optional<long> system_call_number(std::string_view function);

}  // namespace braid::kernel_abi
