#pragma once

#include "timeline/source.hpp"

namespace braid::recording {

/// Opens what `braid record` writes as one source: its CTF traces, and its kernel data brought onto their
/// clock. `open_kernel_data` reads each perf.data.
std::vector<timeline::Source> open(const timeline::Input& input, timeline::Context& context,
                                   std::vector<timeline::Source> (*open_kernel_data)(const std::string& path,
                                                                                     timeline::Context&));

}  // namespace braid::recording
