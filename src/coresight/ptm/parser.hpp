#pragma once

#include "coresight/etm3/fields.hpp"

namespace braid::coresight::ptm {

/// The packets of Program Flow Trace (IHI 0035B, chapter 4).
class Parser {
public:
    static constexpr unsigned sync_zeros = 5;

    explicit Parser(const Config& config) : fields_(config), cycle_accurate_(config.etmcr & 1U << 12) {}

    void parse(Cursor& cursor, Packet& packet);

    bool operator==(const Parser&) const = default;

private:
    void parse_atoms(Cursor& cursor, Packet& packet) const;
    void parse_sync(Cursor& cursor, Packet& packet);

    etm3::Fields fields_;
    bool cycle_accurate_;
};

}  // namespace braid::coresight::ptm
