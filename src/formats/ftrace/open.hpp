#pragma once

#include "formats/source.hpp"

namespace braid::ftrace {

/// The Opener for trace-cmd's trace.dat. There is one source for each clock that its instances use.
std::vector<formats::Source> open(const formats::Input& input, formats::Context& context);

}  // namespace braid::ftrace
