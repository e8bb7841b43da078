#pragma once

#include "formats/perf/auxtrace.hpp"

namespace braid::perf {

/// A slice before its bytes are found.
struct Announcement {
    std::uint64_t position = 0;
    std::uint64_t size = 0;
    AuxSlice slice;
};

/// Fills `trace.slices` from the file's AUXTRACE records. `moments` are the first and the last of the file.
/// Throws Error if the announcements repeat each other beyond reason.
void cut_slices(AuxTrace& trace, const std::vector<Announcement>& announcements, execution::Piece moments);

}  // namespace braid::perf
