#pragma once

#include "formats/source.hpp"

namespace braid::lttng0 {

/// The Opener for LTTng 0.x: a folder of files named CHANNEL_CPU, of which `metadata_N` describe the rest.
std::vector<formats::Source> open(const formats::Input& input, formats::Context& context);

}  // namespace braid::lttng0
