#pragma once

#include <braid/coresight/frames.hpp>

#include <array>

// A mark is a byte that stands for one outcome: bit 0 is set if it was taken, and the rest says which byte
// of a stretch of trace reported it, from 1.

namespace braid::coresight {

/// Where in the capture the packets of marks lie.
class MarkPlaces {
public:
    static constexpr std::uint32_t longest_stretch = 127;

    MarkPlaces() = default;

    /// For the stretch that starts at `index`.
    MarkPlaces(const Run& run, std::uint32_t index) {
        std::size_t place = index + run.phase;
        base_ = run.base;
        if (place > latest_start) {
            const std::size_t frames = place / 15;
            base_ += frames * (15 + run.framed);
            place -= frames * 15;
        }
        places_ = &table[run.framed][2 * place];
    }

    std::uint64_t offset(std::size_t mark) const { return base_ + places_[mark]; }

private:
    /// Dividing is spared for a stretch that starts no further than this into its run's frames.
    static constexpr std::size_t latest_start = 127;
    static constexpr std::size_t mark_limit = 2 * (latest_start + longest_stretch + 2);
    /// Unframed and framed: how far a mark's byte lies from the start of a frame where a stretch starts.
    static constexpr auto table = [] {
        std::array<std::array<std::uint16_t, mark_limit>, 2> places{};
        for (unsigned mark = 2; mark < places[0].size(); ++mark) {
            const unsigned place = mark / 2 - 1;
            places[0][mark] = place;
            places[1][mark] = place + place / 15;
        }
        return places;
    }();

    const std::uint16_t* places_;
    std::uint64_t base_;
};

/// The outcomes of one packet, the oldest in bit 0.
struct PacketOutcomes {
    std::size_t left() const { return count; }
    std::size_t taken() const { return bits & 1; }
    std::uint64_t offset() const { return packet_offset; }
    void advance() {
        bits >>= 1;
        --count;
    }

    std::uint64_t bits;
    std::size_t count;
    std::uint64_t packet_offset;
};

/// The outcomes of several.
struct MarkedOutcomes {
    std::size_t left() const { return end - next; }
    std::size_t taken() const { return *next & 1; }
    std::uint64_t offset() const { return places.offset(*next); }
    void advance() { ++next; }

    const std::uint8_t* next;
    const std::uint8_t* end;
    MarkPlaces places;
};

}  // namespace braid::coresight
