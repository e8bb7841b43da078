#pragma once

#include "abi/interface.hpp"

namespace braid::abi {

struct Break {
    std::string event;
    /// Empty when the break is of the whole event.
    std::string field;
    /// `removed`, `resized` and so on, as in docs/abi.md.
    std::string rule;
    std::string detail;
};

struct Verdict {
    /// How many of the older side's events were a promise.
    std::size_t checked = 0;
    std::vector<Break> breaks;
};

/// Both sides are sorted. With `all_stable`, every event is a promise, and none can be withdrawn.
Verdict check(const Interface& older, const Interface& newer, bool all_stable);

}  // namespace braid::abi
