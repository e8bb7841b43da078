#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_map>

namespace braid::tracepoint {

/// Names by thread ID, null where not known. Every event asks, so recent answers skip the hash table.
class ThreadNames {
public:
    ThreadNames() = default;
    ThreadNames(const ThreadNames&) = delete;
    ThreadNames& operator=(const ThreadNames&) = delete;

    const std::string*& operator[](std::int32_t tid) {
        Recent& recent = recent_[static_cast<std::uint32_t>(tid) % std::size(recent_)];
        if (recent.tid != tid || !recent.name) recent = {tid, &names_[tid]};
        return *recent.name;
    }
    void clear() {
        std::ranges::fill(recent_, Recent());
        names_.clear();
    }

private:
    struct Recent {
        std::int32_t tid = 0;
        const std::string** name = nullptr;
    };

    std::unordered_map<std::int32_t, const std::string*> names_;
    Recent recent_[256];
};

}  // namespace braid::tracepoint
