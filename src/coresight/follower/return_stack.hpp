#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace braid::coresight {

/// Mirrors the trace unit's stack of return addresses. It is at least as deep as any in hardware, which never
/// pops an entry that it has dropped.
class ReturnStack {
public:
    struct Entry {
        std::uint64_t address = 0;
        bool thumb = false;
        bool stale = false;  ///< Calls and returns may have been missed since it was pushed

        bool operator==(const Entry&) const = default;
    };

    void push(const Entry& entry) {
        entries_[++top_ % depth] = entry;
        size_ = std::min(size_ + 1, depth);
    }

    std::optional<Entry> pop() {
        if (size_ == 0) return std::nullopt;
        --size_;
        return entries_[top_-- % depth];
    }

    void clear() { size_ = 0; }

    void mark_stale() {
        for (unsigned index = 0; index < size_; ++index) {
            entries_[(top_ - index) % depth].stale = true;
        }
    }

    bool operator==(const ReturnStack& other) const {
        for (unsigned index = 0; index < size_; ++index) {
            if (entries_[(top_ - index) % depth] != other.entries_[(other.top_ - index) % depth])
                return false;
        }
        return size_ == other.size_;
    }

private:
    static constexpr unsigned depth = 16;

    std::array<Entry, depth> entries_{};
    unsigned top_ = 0;
    unsigned size_ = 0;
};

}  // namespace braid::coresight
