#pragma once

#include "formats/capture/options.hpp"
#include "formats/source.hpp"

/// Opens each kind of capture as the flow of its threads.
namespace braid::capture {

/// Null unless the capture is a perf.data or a recording. Throws Error if that has no instruction trace.
std::shared_ptr<execution::Trace> open_perf_data(const Options& options, formats::Context& context);

/// A snapshot or a bare buffer.
std::shared_ptr<execution::Trace> open_capture(const Options& options, timeline::Warnings& warnings);

/// The Opener for a snapshot's folder or its snapshot.ini.
std::vector<formats::Source> open_snapshot(const formats::Input& input, formats::Context& context);
/// For a file of no known format, which the user has described.
std::vector<formats::Source> open_buffer(const formats::Input& input, formats::Context& context);

}  // namespace braid::capture
