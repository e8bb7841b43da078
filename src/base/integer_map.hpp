#pragma once

#include <tsl/robin_map.h>

#include "base/hash.hpp"

namespace braid {

/// For the look-ups that every event makes. An insertion or an erasure moves the other entries.
template <typename Key, typename Value>
using IntegerMap = tsl::robin_map<Key, Value, IntegerHash>;

}  // namespace braid
