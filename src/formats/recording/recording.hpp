#pragma once

#include "formats/source.hpp"

namespace braid::recording {

/// The Opener for a folder that `braid record` or `BRAID_OUTPUT` wrote.
std::vector<formats::Source> open(const formats::Input& input, formats::Context& context);

}  // namespace braid::recording
