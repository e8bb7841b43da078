#pragma once

#include "store/index.hpp"
#include "text/json.hpp"

namespace braid::view {

using timeline::Time;

/// Writes what `tracks` hold from `from` to `to`: a table for each kind of track, and flame graphs of spans
/// and of samples. Every item that touches the range counts, with the part of its time that lies inside.
void write_statistics(Json& json, const store::Index& index, std::span<const store::Track* const> tracks,
                      Time from, Time to);

}  // namespace braid::view
