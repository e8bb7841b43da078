#pragma once

#include <unordered_map>

#include "store/index.hpp"

namespace braid::store {

/// Gives each path of calls one frame.
class CallTree {
public:
    /// `frames` holds only the root.
    explicit CallTree(std::vector<Frame>& frames) : frames_(frames) {}

    std::uint32_t child(std::uint32_t parent, std::uint32_t name) {
        const std::uint64_t key = std::uint64_t{parent} << 32 | name;
        Recent& recent = recent_[key * 0x9e3779b97f4a7c15U >> 54];
        if (recent.key != key) [[unlikely]] {
            const auto [found, is_new] = known_.try_emplace(key, frames_.size());
            if (is_new) frames_.push_back({parent, name});
            recent = {key, found->second};
        }
        return recent.frame;
    }

private:
    struct Recent {
        std::uint64_t key = ~std::uint64_t{0};
        std::uint32_t frame = 0;
    };

    std::vector<Frame>& frames_;
    std::unordered_map<std::uint64_t, std::uint32_t> known_;
    std::array<Recent, 1024> recent_{};
};

}  // namespace braid::store
