#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace braid::abi {

/// A name that a tracepoint's `print fmt` gives to a value of one of its fields.
struct Label {
    std::string_view field;
    std::string_view text;
    std::uint64_t value = 0;
};

/// Reads each `__print_symbolic` and `__print_flags` of one field. Leaves out a value that the kernel left as
/// a name, and so did not tell.
std::vector<Label> read_labels(std::string_view print_format);

}  // namespace braid::abi
