#pragma once

#include "analysis/profiles.hpp"
#include "execution/reader.hpp"
#include "query/traces.hpp"

namespace braid::analysis {

/// A range of the timeline, on the clock of one source's instruction trace.
execution::Window window_of(const query::Traces& traces, std::size_t source, timeline::Time from,
                            timeline::Time to);

/// Adds every instruction of `window` to `profiles.calls`. Events cannot give that, as they do not say how
/// much of a call lies within it.
void add_traced_calls(execution::Trace& trace, execution::Window window, Names& names, Profiles& profiles);

}  // namespace braid::analysis
