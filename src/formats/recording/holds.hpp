#pragma once

#include "timeline/catalog.hpp"
#include "timeline/clock.hpp"
#include "timeline/stream.hpp"

namespace braid::recording {

/// The recorder's holds of the program as spans of its own thread, or null if there were none. `clock`
/// converts from CLOCK_MONOTONIC_RAW.
std::unique_ptr<timeline::Stream> open_holds(const std::string& folder, const timeline::ClockMap& clock,
                                             timeline::Catalog& catalog);

}  // namespace braid::recording
