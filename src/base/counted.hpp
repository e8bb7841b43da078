#pragma once

#include "base/quantity.hpp"

namespace braid {

/// `1 event`, `1,234 events`
inline std::string counted(std::uint64_t count, std::string_view noun) {
    return format_count(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace braid
