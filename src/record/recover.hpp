#pragma once

#include <string>

namespace braid::record {

/// Finishes a recording whose recorder was killed, and says what it did. Throws Error.
void recover(const std::string& folder);

}  // namespace braid::record
