#pragma once

#include "execution/profile.hpp"

namespace braid::output {

/// How often the lines and functions of one source file ran.
struct SourceCoverage {
    std::map<unsigned, std::uint64_t> lines;
    /// By first line and name.
    std::map<std::pair<unsigned, std::string>, std::uint64_t> functions;
};

/// By path.
using Coverage = std::map<std::string, SourceCoverage>;

/// False if the file has no source lines.
bool add_coverage(const execution::Profile::File& file, Coverage& coverage);

}  // namespace braid::output
