#pragma once

#include "execution/trace.hpp"
#include "timeline/catalog.hpp"
#include "timeline/stream.hpp"

namespace braid::execution {

/// The trace's calls, gaps and messages as events. Nothing is decoded until they are asked for.
std::unique_ptr<timeline::Stream> call_events(std::shared_ptr<Trace> trace, timeline::Catalog& catalog);

/// For `braid info`: "ETMv4, with exact and interpolated times".
std::string describe(Trace& trace);

}  // namespace braid::execution
