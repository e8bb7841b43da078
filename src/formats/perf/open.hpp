#pragma once

#include "timeline/source.hpp"

namespace braid::perf {

/// The Opener for perf.data: the file form, the pipe form, or the folder of `perf record --threads`.
std::vector<timeline::Source> open(const timeline::Input& input, timeline::Context& context);

/// The same with no events but those of its instruction trace. Nothing if `path` is not a perf.data.
std::optional<timeline::Source> open_calls(const std::string& path, timeline::Context& context);

}  // namespace braid::perf
