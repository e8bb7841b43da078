#pragma once

#include "timeline/bundle.hpp"
#include "timeline/stream.hpp"

namespace braid::timeline {

/// Passes the demand on. If `stream` makes no use of it, a sieve is put in front, which leaves out of a
/// listing the events that the filter rejects and that bear on no others. It returns true.
bool sift(std::unique_ptr<Stream>& stream, const Demand& demand);

}  // namespace braid::timeline
