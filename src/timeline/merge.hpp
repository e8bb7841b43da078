#pragma once

#include "timeline/catalog.hpp"
#include "timeline/clock.hpp"
#include "timeline/stream.hpp"

namespace braid::timeline {

/// One stream in order of time. At equal times, the earlier of `streams` goes first.
std::unique_ptr<Stream> merge(Streams streams);

/// `stream` with its times converted.
std::unique_ptr<Stream> convert_times(std::unique_ptr<Stream> stream, const ClockMap& map,
                                      const Catalog& catalog);

/// A batch capacity for each of `count` streams that keeps their total memory small.
std::size_t batch_capacity(std::size_t count);

}  // namespace braid::timeline
