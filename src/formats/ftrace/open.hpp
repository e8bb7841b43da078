#pragma once

#include "timeline/source.hpp"

namespace braid::ftrace {

/// The Opener for trace-cmd's trace.dat. There is one source for each clock that its instances use.
std::vector<timeline::Source> open(const timeline::Input& input, timeline::Context& context);

}  // namespace braid::ftrace
