#pragma once

#include <string>

namespace braid {

/// Throws an Error about `place` if `count` more MappedFiles would pass the limit on those that exist at
/// once. Asking first refuses a trace as a whole, where otherwise its last files would be left out.
void check_file_limit(std::size_t count, const std::string& place);

}  // namespace braid
