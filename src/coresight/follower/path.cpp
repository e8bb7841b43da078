#include "coresight/follower/path.hpp"

#include <utility>

namespace braid::coresight {

Path& Paths::add(const Path& path, std::size_t slot, Arena& arena) {
    Path* const added = table_[slot] = new (arena.take<Path>(1)) Path(path);
    if (++count_ * 4 < table_.size()) return *added;
    for (Path* const old : std::exchange(table_, std::vector<Path*>(4 * table_.size()))) {
        if (old == nullptr) continue;
        slot = slot_of(old->code, old->address, old->outcomes);
        while (table_[slot] != nullptr) {
            slot = (slot + 1) & (table_.size() - 1);
        }
        table_[slot] = old;
    }
    return *added;
}

}  // namespace braid::coresight
