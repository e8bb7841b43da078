#pragma once

#include "coresight/etm3/fields.hpp"

namespace braid::coresight::etm3 {

/// What a P-header says. One that is reserved has `valid` unset.
struct AtomHeader {
    std::uint16_t outcomes = 0;
    std::uint8_t count = 0;
    std::uint8_t cycles = 0;
    bool cycle_per_atom = false;
    bool valid = true;

    constexpr std::uint8_t cycles_before(unsigned atom) const {
        return cycle_per_atom ? 1 : atom == 0 ? cycles : 0;
    }
};

/// IHI 0014Q, 7.3.4.
constexpr AtomHeader read_atom_header(unsigned header, bool cycle_accurate) {
    const auto make = [](unsigned outcomes, unsigned count, unsigned cycles, bool cycle_per_atom = false) {
        return AtomHeader{static_cast<std::uint16_t>(outcomes), static_cast<std::uint8_t>(count),
                          static_cast<std::uint8_t>(cycles), cycle_per_atom};
    };
    const unsigned bit6 = header >> 6 & 1;
    if ((header & 0xf3) == 0x82) return make((~header >> 3 & 1) | (~header >> 1 & 2), 2, cycle_accurate);
    if (cycle_accurate && (header & 0xfb) == 0x92) return make(~header >> 2 & 1, 1, 0);
    if (header & 2) return {.valid = false};
    const unsigned number = header >> 2 & (cycle_accurate ? 7 : 15);
    if (!cycle_accurate) return make((1U << number) - 1, number + bit6, 0);
    if (header & 0x20) return make(bit6, bit6, number + 1);
    if (header == 0x80) return make(0, 0, 1);
    return make((1U << number) - 1, number + bit6, number + bit6, true);
}

/// The packets of ETMv3 (IHI 0014Q, chapter 7), without data trace.
class Parser : public Fields {
public:
    using Fields::Fields;

    void parse(Cursor& cursor, Packet& packet);

private:
    void parse_sync(Cursor& cursor, Packet& packet);
};

}  // namespace braid::coresight::etm3
