#pragma once

#include <braid/coresight/config.hpp>
#include <braid/coresight/packet.hpp>

#include <array>

#include "base/bytes.hpp"
#include "coresight/cursor.hpp"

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

    struct Address {
        std::uint64_t value = 0;
        bool thumb = false;

        bool operator==(const Address&) const = default;
    };

    explicit Parser(const Config& config);

    void parse(Cursor& cursor, Packet& packet);
    static void parse_extension(unsigned byte, Packet& packet);

    /// Reads a target address packet of the usual kinds from at least nine bytes, and returns its size, or 0
    /// if it is another packet. The result is `last_address()`.
    unsigned parse_common_address(const std::uint8_t* bytes) {
        const unsigned header = bytes[0];
        const std::uint64_t last = history_[0].value;
        if (header - 0x90 < 3) {
            remember(history_[header - 0x90]);
            return 1;
        }
        const std::uint64_t low = (bytes[1] & 0x7fU) << 2;
        if (header == 0x95) {
            const unsigned more = bytes[1] >> 7;
            const std::uint64_t mask = more ? 0x1ffff : 0x1ff;
            remember({(last & ~mask) | ((low | bytes[2] << 9) & mask)});
            return 2 + more;
        }
        if (header != 0x9a && header != 0x9d) return 0;
        const std::uint64_t middle = (bytes[2] & 0x7fU) << 9 | std::uint32_t{load<std::uint16_t>(bytes + 3)}
                                                                   << 16;
        const std::uint64_t high = header == 0x9a ? last >> 32 : load<std::uint32_t>(bytes + 5);
        remember({high << 32 | middle | low});
        return header == 0x9a ? 5 : 9;
    }

    const Address& last_address() const { return history_[0]; }

    bool operator==(const Parser&) const = default;

private:
    void remember(Address address) { history_ = {address, history_[0], history_[1]}; }

    void parse_control(Cursor& cursor, Packet& packet);
    void parse_trace_info(Cursor& cursor, Packet& packet);
    void parse_exception(Cursor& cursor, Packet& packet);
    void parse_cycle_count(Cursor& cursor, Packet& packet) const;
    static void parse_resolution(Cursor& cursor, Packet& packet);
    void parse_context_group(Cursor& cursor, Packet& packet);
    void parse_context(Cursor& cursor, Packet& packet);
    void parse_q(Cursor& cursor, Packet& packet);
    bool parse_address(Cursor& cursor, unsigned form, Packet& packet);

    std::array<Address, 3> history_{};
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
