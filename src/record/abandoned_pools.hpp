#pragma once

#include <cstdint>

namespace braid::record {

/// Removes this user's pools in /dev/shm whose recorder was killed and whose recording has been deleted.
/// Returns how many bytes that frees.
std::uint64_t reclaim_abandoned_pools();

}  // namespace braid::record
