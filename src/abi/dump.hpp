#pragma once

#include <string_view>

#include "abi/interface.hpp"

namespace braid::abi {

/// JSON with one field or enumerator on each line, and nothing that differs between two builds.
std::string write_dump(const Interface& interface);

/// Throws Error, with `name` and the place, at anything that write_dump would not have written.
Interface parse_dump(std::string_view text, const std::string& name);

}  // namespace braid::abi
