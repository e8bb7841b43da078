#pragma once

#include "formats/recording/gaps.hpp"

namespace braid::recording {

/// Lets the program's streams in `events` make bundles, once it has found what else in the recording bears on
/// their spans. `kernel` is a part of `events`, or null.
std::unique_ptr<timeline::Stream> with_bundles(std::unique_ptr<timeline::Stream> events,
                                               std::span<const Piece> pieces,
                                               std::span<const timeline::Gap> gaps, timeline::Stream* kernel,
                                               std::uint64_t kernel_size);

}  // namespace braid::recording
