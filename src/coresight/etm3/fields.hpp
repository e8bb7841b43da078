#pragma once

#include <braid/coresight/config.hpp>
#include <braid/coresight/packet.hpp>

#include "coresight/cursor.hpp"

namespace braid::coresight::etm3 {

constexpr bool is_atom_header(unsigned header) {
    return (header & 0x81) == 0x80;
}

/// The fields and packets that PTM inherited from ETMv3, with the state that they are compressed against.
class Fields {
public:
    static constexpr unsigned sync_zeros = 5;

    explicit Fields(const Config& config);

    bool operator==(const Fields&) const = default;

protected:
    bool is_cycle_accurate() const { return is_cycle_accurate_; }

    /// Reads the packets that both protocols share, after their header. Leaves any other packet `bad`.
    void parse_shared(Cursor& cursor, Packet& packet);

    /// Reads the rest of a branch address that began with `first`, and any exception that comes with it.
    void parse_branch(Cursor& cursor, unsigned first, Packet& packet);

    /// Reads PTM's waypoint address, which has no exception.
    void parse_waypoint(Cursor& cursor, Packet& packet);

    void parse_context_id(Cursor& cursor);

    /// Takes in an I-sync's information byte and address.
    void synchronise(unsigned information, std::uint32_t address, Packet& packet);

private:
    /// An address's bits before alignment, which an exception's information may yet change.
    struct Target {
        Cursor::Update bits;
        Isa isa;
        bool more = false;
    };

    Target parse_target(Cursor& cursor, unsigned first, Packet& packet) const;
    void parse_exception(Cursor& cursor, Packet& packet);
    void arrive(const Target& target, Packet& packet);

    std::uint64_t timestamp_ = 0;
    std::uint32_t address_ = 0;
    Context context_;
    Isa isa_ = Isa::unknown;
    bool alternative_isa_ = false;

    std::uint8_t context_id_size_;
    std::uint8_t timestamp_width_;
    bool is_cycle_accurate_;
    bool is_ptm_;
    bool is_microcontroller_;
    bool has_short_exceptions_;
    bool has_alternative_isa_;
    bool has_hypervisor_;
    bool has_gray_timestamps_;
};

}  // namespace braid::coresight::etm3
