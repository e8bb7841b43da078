#pragma once

#include "formats/source.hpp"

namespace braid::recording {

/// Opens what `braid record` writes as one source: its CTF traces, and its kernel data brought onto their
/// clock. `open_kernel_data` reads each perf.data.
std::vector<formats::Source> open(const formats::Input& input, formats::Context& context,
                                  std::vector<formats::Source> (*open_kernel_data)(const std::string& path,
                                                                                   formats::Context&));

}  // namespace braid::recording
