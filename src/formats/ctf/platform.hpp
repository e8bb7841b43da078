#pragma once

#include "formats/ctf/metadata.hpp"
#include "process/source.hpp"

namespace braid::ctf {

/// What kind of machine wrote a trace. An export says so in variables whose names start with `prefix`.
process::Source::Platform find_platform(const Metadata& metadata, const std::string& prefix = "");

}  // namespace braid::ctf
