#pragma once

#include "timeline/source.hpp"

namespace braid::perf {

/// The Opener for perf.data: the file form, the pipe form, or the folder of `perf record --threads`.
std::vector<timeline::Source> open(const timeline::Input& input, timeline::Context& context);

}  // namespace braid::perf
