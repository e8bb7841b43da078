#pragma once

#include "support/process.hpp"

namespace braid::test {

/// Runs a compiler as a user would, with warnings as errors, and with this build's headers and libraries in
/// reach. `line` is the compiler and its arguments, separated by spaces; `folder` is where it runs.
Outcome try_compile(const std::string& folder, const std::string& line);
/// Throws Error with the compiler's messages if it fails.
void compile(const std::string& folder, const std::string& line);

bool has_program(const std::string& name);

}  // namespace braid::test
