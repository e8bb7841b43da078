#pragma once

#include <map>
#include <string>

namespace braid::record {

/// For each trace event's identifier, the position of the oldest byte that its AUX area still holds.
using OldestPositions = std::map<std::uint64_t, std::uint64_t>;

/// Cuts a flight recorder's records down to what its trace still needs. An AUX record goes, or shrinks, as
/// its bytes are overwritten. A thread's records go once `exits_kept` others have ended after it, unless it
/// still has trace, or a descendant that needs its mappings.
std::string forget_overwritten(std::string_view records, const OldestPositions& oldest,
                               std::size_t exits_kept = 4096);

}  // namespace braid::record
