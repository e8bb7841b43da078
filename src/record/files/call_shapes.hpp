#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "kernel_abi/call_signatures.hpp"

// The shape of a system call has a letter for each register of its arguments: `l` if it uses the whole, `i`
// if the low 32 bits, and `-` if nothing. The unused ones at the end are left out.

namespace braid::record {

using CallRegisters = std::array<std::uint64_t, kernel_abi::most_arguments>;

/// `call` is named as in the headers. Nothing if it is not known.
std::optional<std::string> shape_of_call(std::string_view call, bool is_32_bit);

/// Gives the shape of a call whose command or flags decide which arguments it takes.
using ShapeChooser = std::string_view (*)(const CallRegisters&);

/// Null for a call that has only one shape.
ShapeChooser chooser_of_call(std::string_view call, bool is_32_bit);

/// Without what the 32-bit calls with wider times, offsets or user IDs have at the end of their names.
std::string_view plain_call_name(std::string_view call);

}  // namespace braid::record
