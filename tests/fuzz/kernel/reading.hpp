#pragma once

#include "formats/source.hpp"

namespace braid::fuzz {

/// Reads every value of every event, and then again from a time in the middle. It stops early in a trace that
/// is long for its size. Traced files are looked for only under `sysroot`.
void read_kernel_trace(formats::Opener open, Bytes input, const std::string& sysroot);

}  // namespace braid::fuzz
