#pragma once

#include "execution/etm_trace.hpp"
#include "formats/capture/capture.hpp"

namespace braid::capture {

/// A snapshot or a bare buffer, with all its bytes at hand.
struct LoadedCapture {
    /// It lasts as long as `trace.owner`.
    const Capture* capture = nullptr;
    std::shared_ptr<execution::CodeMap> code_map;
    /// A sink and a slice for each buffer.
    execution::EtmCapture trace;
};

LoadedCapture load_capture(const Options& options, timeline::Warnings& warnings);

}  // namespace braid::capture
