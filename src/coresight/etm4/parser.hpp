#pragma once

#include <braid/coresight/config.hpp>
#include <braid/coresight/packet.hpp>

#include <array>

#include "coresight/cursor.hpp"
#include "coresight/etm4/addresses.hpp"

namespace braid::coresight::etm4 {

/// The architecture's version, such as 0x43 for ETMv4.3 and 0x51 for ETE 1.1.
inline unsigned version_of(const Config& config) {
    if (config.protocol == Protocol::ete) return 0x50 | (config.trcdevarch >> 16 & 0xf);
    return 0x40 | (config.trcidr1 >> 4 & 0xf);
}

struct Atoms {
    std::uint32_t outcomes;
    std::uint32_t count;
};

/// Headers from here up are atom packets, of one byte.
inline constexpr unsigned first_atom_header = 0xc0;

inline constexpr std::array<Atoms, 64> atom_packets = [] {
    std::array<Atoms, 64> table{};
    const auto at = [&](unsigned header) -> Atoms& { return table[header - first_atom_header]; };
    for (unsigned count = 0; count <= 20; ++count) {  // Format 6
        at(0xc0 + count) = {(1U << (count + 4)) - 1, count + 4};
        at(0xe0 + count) = {(1U << (count + 3)) - 1, count + 4};
    }
    for (unsigned outcomes = 0; outcomes < 8; ++outcomes) {  // Formats 1 to 3
        at(0xf6 + outcomes % 2) = {outcomes % 2, 1};
        at(0xd8 + outcomes % 4) = {outcomes % 4, 2};
        at(0xf8 + outcomes) = {outcomes, 3};
    }
    at(0xdc) = {0b1110, 4};
    at(0xdd) = {0b0000, 4};
    at(0xde) = {0b1010, 4};
    at(0xdf) = {0b0101, 4};
    at(0xf5) = {0b11110, 5};
    at(0xd5) = {0b00000, 5};
    at(0xd6) = {0b01010, 5};
    at(0xd7) = {0b10101, 5};
    return table;
}();

/// The packets of ETMv4 (IHI 0064, chapter 6) and ETE (DDI 0487, chapter D5).
class Parser {
public:
    static constexpr unsigned sync_zeros = 11;

    explicit Parser(const Config& config);

    void parse(Cursor& cursor, Packet& packet);
    static void parse_extension(unsigned byte, Packet& packet);

    /// For `Rows`, which reads target addresses itself.
    AddressHistory& history() { return history_; }

    bool operator==(const Parser&) const = default;

private:
    void remember(std::uint64_t address) { history_ = {address, history_[0], history_[1]}; }
    Isa last_isa() const { return history_[0] & 1 ? Isa::t32 : Isa::a32; }

    void parse_control(Cursor& cursor, Packet& packet);
    void parse_trace_info(Cursor& cursor, Packet& packet);
    void parse_exception(Cursor& cursor, Packet& packet);
    void parse_cycle_count(Cursor& cursor, Packet& packet) const;
    static void parse_resolution(Cursor& cursor, Packet& packet);
    void parse_context_group(Cursor& cursor, Packet& packet);
    void parse_context(Cursor& cursor, Packet& packet);
    void parse_q(Cursor& cursor, Packet& packet);
    bool parse_address(Cursor& cursor, unsigned form, Packet& packet);

    AddressHistory history_{};
    std::uint64_t timestamp_ = 0;
    std::uint32_t threshold_ = 0;
    Context context_;

    std::uint32_t deepest_speculation_;
    std::uint8_t version_;
    std::uint8_t vmid_size_;
    std::uint8_t context_id_size_;
    std::uint8_t counter_width_;
    bool counts_commit_;
};

}  // namespace braid::coresight::etm4
