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

    bool operator==(const Parser&) const = default;
};

}  // namespace braid::coresight::itm
