#pragma once

#include "formats/source.hpp"

namespace braid::fuzz {

/// What reading a stream gave.
struct Digest {
    std::uint64_t events = 0;
    std::uint64_t hash = 0;
    timeline::Time last_time = 0;

    bool operator==(const Digest&) const = default;
};

/// Reads every value of every event , until it has seen about `most_values`.
Digest digest(timeline::Stream& stream, std::int64_t most_values = 3000);

/// Reads `stream`, then from a time that it holds, and then from the start, which must give the same.
void read_thrice(timeline::Stream& stream);

}  // namespace braid::fuzz
