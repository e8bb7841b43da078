#pragma once

#include <string>

namespace braid::record {

/// What this machine can record, and the fix for what it cannot. `root` stands before CoreSight's part of
/// `/sys`.
std::string examine_machine(const std::string& root = "");

}  // namespace braid::record
