#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace braid::capture {

/// What the user says of a bare buffer or a snapshot, as typed.
struct Description {
    std::string buffer;
    std::string framing;
    std::string core;
    std::vector<std::string> protocols;
    std::vector<std::string> ids;
    std::vector<std::string> registers;
    /// Of the timestamps' counter, in hertz; 0 if it is not known.
    std::uint64_t frequency = 0;

    /// Whether a file of no known format can be read as a bare buffer.
    bool names_protocol() const { return !protocols.empty() || !core.empty(); }

    bool operator==(const Description&) const = default;
};

}  // namespace braid::capture
