#pragma once

#include "timeline/source.hpp"

namespace braid::timeline {

/// Opens a file, a folder or `-` for standard input, in whichever format its content has.
/// Throws Error if it is no trace.
std::vector<Source> open_sources(const std::string& path, Context& context);

}  // namespace braid::timeline
