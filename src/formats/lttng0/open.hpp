#pragma once

#include "timeline/source.hpp"

namespace braid::lttng0 {

/// The Opener for LTTng 0.x: a folder of files named CHANNEL_CPU, of which `metadata_N` describe the rest.
std::vector<timeline::Source> open(const timeline::Input& input, timeline::Context& context);

}  // namespace braid::lttng0
