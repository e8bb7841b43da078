#pragma once

#include "formats/source.hpp"

namespace braid::fuzz {

/// Reads the start of `sources` as commands do, and checks what the analysis promises of any input.
void analyse(std::vector<formats::Source> sources, formats::Context& context);

}  // namespace braid::fuzz
