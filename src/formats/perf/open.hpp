#pragma once

#include "formats/source.hpp"

namespace braid::perf {

/// The Opener for perf.data: the file form, the pipe form, or the folder of `perf record --threads`.
std::vector<formats::Source> open(const formats::Input& input, formats::Context& context);

/// The same with no events but those of its instruction trace. Nothing if `path` is not a perf.data.
std::optional<formats::Source> open_calls(const std::string& path, formats::Context& context);

}  // namespace braid::perf
