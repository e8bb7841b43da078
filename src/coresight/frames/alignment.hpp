#pragma once

#include <bitset>

#include "base/bytes.hpp"

namespace braid::coresight {

using SourceSet = std::bitset<128>;

/// IDs from here up are reserved, and 0 is padding.
inline constexpr unsigned first_reserved_id = 0x70;
inline constexpr unsigned trigger_id = 0x7d;

/// How many bytes `find_frame_start` wants to see.
inline constexpr std::size_t alignment_window = 512 + 16;

/// Whether a frame names a source that is not `known`.
bool names_other_id(const std::uint8_t* frame, const SourceSet& known);

/// Whether a frame that follows padding holds data without starting on an ID. So it looks after a slip by an
/// even number of bytes, which need not invent any ID.
bool resumes_late(const std::uint8_t* frame);

/// Infers where frames start in a stream without syncs: the number of bytes, under 16, to skip.
/// `known` holds the IDs that the stream has used so far, and gains those that recur in the window.
std::size_t find_frame_start(Bytes window, SourceSet& known);

}  // namespace braid::coresight
