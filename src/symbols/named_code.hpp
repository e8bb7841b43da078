#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace braid::symbols {

/// The function that an address is in. The view lives as long as what gave it.
struct NamedCode {
    /// Demangled; empty if it is not known.
    std::string_view name;
    /// As linked.
    std::uint64_t start = 0;
    std::uint64_t size = 0;
};

/// A function whose code the compiler has put into its caller.
struct InlinedFunction {
    std::string name;
    /// Where the same function starts, if the file also has it on its own.
    std::optional<std::uint64_t> start;

    auto operator<=>(const InlinedFunction&) const = default;
};

}  // namespace braid::symbols
