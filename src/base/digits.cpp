#include "base/digits.hpp"

namespace braid {

constinit const std::array<std::uint32_t, 10'000> four_digits = [] {
    std::array<std::uint32_t, 10'000> table{};
    for (std::uint32_t number = 0; number < table.size(); ++number) {
        table[number] = number / 1000 | number / 100 % 10 << 8 | number / 10 % 10 << 16 | number % 10 << 24;
    }
    return table;
}();

}  // namespace braid
