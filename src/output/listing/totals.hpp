#pragma once

#include <braid/coresight/decoder.hpp>

#include <bitset>
#include <map>
#include <vector>

#include "output/listing/stray_jumps.hpp"

namespace braid::listing {

/// What a decode found, and what it could not follow.
class Totals {
public:
    struct Trouble {
        std::uint64_t count = 0;
        std::uint64_t first_offset = 0;
        std::uint64_t first_address = 0;
    };

    /// Addresses at which code was wanted.
    struct Gap {
        std::uint64_t low = UINT64_MAX;
        std::uint64_t high = 0;
        std::uint64_t count = 0;

        void add(const Gap& other);
    };

    struct Source {
        std::uint64_t ranges = 0;
        std::uint64_t instructions = 0;
        std::uint64_t exceptions = 0;
        std::uint64_t messages = 0;
        /// Unconditional branches that the trace says were not taken.
        std::uint64_t contradictions = 0;
        StrayJumps stray_jumps;
        std::map<coresight::Reason, Trouble> troubles;
        std::map<std::uint64_t, Gap> gaps;  ///< By region of 64 KiB
    };

    struct Damage {
        std::uint64_t offset;
        std::uint8_t source;
        coresight::Reason reason;
    };

    static constexpr std::size_t damage_listed = 10;

    explicit Totals(const coresight::Layout& layout);

    void count(std::span<const coresight::Element> elements);
    void count(std::span<const coresight::Packet> packets);

    /// Forgets what it has counted.
    void clear();

    /// `later` follows this in the capture.
    void add(const Totals& later);

    std::map<std::uint8_t, Source> sources;
    std::vector<Damage> first_damage;
    std::uint64_t damage_count = 0;

private:
    void count_stray_jumps(std::span<const coresight::Element> elements);
    void count_other(const coresight::Element& element, Source& source);
    void note_damage(const Damage& damage);

    std::bitset<coresight::source_limit> is_etm3_;
};

}  // namespace braid::listing
