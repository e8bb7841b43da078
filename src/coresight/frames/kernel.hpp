#pragma once

#include <cstddef>
#include <cstdint>

// A frame (CoreSight Architecture Specification, D4.2) is 15 bytes and an auxiliary byte. An even byte with
// bit 0 set is a trace ID; any other even byte is data, whose own bit 0 is in the auxiliary byte.

namespace braid::coresight {

inline constexpr std::size_t frame_size = 16;
inline constexpr std::size_t frame_payload = 15;

/// A frame that holds trace IDs.
struct MarkedFrame {
    std::uint16_t index;
    std::uint16_t ids;  ///< Bit n is set if byte n is one

    bool operator==(const MarkedFrame&) const = default;
};

/// Writes each frame's 15 bytes to `out`, which needs one to spare, with the data bits restored. Lists the
/// frames that hold IDs in `marked`, which needs room for all, and returns how many do.
std::size_t restore_frames(const std::uint8_t* frames, std::size_t count, std::uint8_t* out,
                           MarkedFrame* marked);

/// The same without SSE2 or NEON.
std::size_t restore_frames_scalar(const std::uint8_t* frames, std::size_t count, std::uint8_t* out,
                                  MarkedFrame* marked);

}  // namespace braid::coresight
