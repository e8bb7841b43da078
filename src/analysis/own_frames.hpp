#pragma once

#include <cstddef>
#include <cstdint>

namespace braid::analysis {

/// How many frames at the start of a sample's call chain are not its callers. The first usually repeats the
/// sample's own address. But a precise sample has the address of its instruction, and the chain of a moment
/// later: further on in the same function, in one that it has just called, or in the kernel.
///
/// `address_of` takes an index below `size`, and so does `is_in_same_function`.
template <typename AddressOf, typename IsSame>
std::size_t count_own_frames(std::uint64_t address, std::size_t size, const AddressOf& address_of,
                             const IsSame& is_in_same_function) {
    if (size != 0 && address_of(0) == address) return 1;
    const auto is_kernels = [](std::uint64_t place) { return place >> 63 != 0; };
    std::size_t first = 0;
    while (first < size && is_kernels(address_of(first)) && !is_kernels(address)) {
        ++first;
    }
    for (std::size_t index = first; index < size && index <= first + 1; ++index) {
        if (is_in_same_function(index)) return index + 1;
    }
    return first;
}

}  // namespace braid::analysis
