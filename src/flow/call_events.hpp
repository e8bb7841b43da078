#pragma once

#include "flow/trace.hpp"
#include "timeline/source.hpp"

namespace braid::flow {

/// The trace's calls, gaps and messages as events. Nothing is decoded until they are asked for.
std::unique_ptr<timeline::Stream> call_events(std::shared_ptr<Trace> trace, timeline::Context& context);

/// For `braid info`: "ETMv4, with exact and interpolated times".
std::string describe(Trace& trace);

}  // namespace braid::flow
