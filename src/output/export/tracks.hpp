#pragma once

#include "output/export/track_writer.hpp"
#include "query/selection.hpp"

namespace braid::output {

/// Gives `output` what the writers make of the selection, in order. It reads that twice, so that every track
/// has its final name from the start.
void write_tracks(query::Selection& selection,
                  const std::function<std::unique_ptr<TrackWriter>()>& make_writer,
                  const TextBuffer::Sink& output);

}  // namespace braid::output
