#pragma once

#include "export/json.hpp"
#include "view/index.hpp"

namespace braid::view {

/// Writes what `tracks` hold from `from` to `to`: a table for each kind of track, and flame graphs of spans
/// and of samples. Every item that touches the range counts, with the part of its time that lies inside.
void write_statistics(exports::Json& json, const Index& index, std::span<const Track* const> tracks,
                      Time from, Time to);

}  // namespace braid::view
