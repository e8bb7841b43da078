#pragma once

#include <braid/coresight/config.hpp>
#include <braid/coresight/packet.hpp>

#include "coresight/cursor.hpp"

namespace braid::coresight::itm {

/// The packets of the ITM and DWT (DDI 0403, appendix D4). None depends on another.
class Parser {
public:
    static constexpr unsigned sync_zeros = 5;

    explicit Parser(const Config& /*config*/) {}

    static void parse(Cursor& cursor, Packet& packet);

    /// For the header of a write or a DWT packet.
    static unsigned payload_size(unsigned header) { return 1U << ((header & 3) - 1); }
    static bool is_short_timestamp(unsigned header) {
        return (header & 0x8f) == 0 && header != 0 && header != 0x70;
    }
    static bool is_long_timestamp(unsigned header) { return (header & 0xcf) == 0xc0; }

    bool operator==(const Parser&) const = default;
};

}  // namespace braid::coresight::itm
