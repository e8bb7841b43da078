#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace braid::analysis {

/// Numbers the stacks in which threads wait, so that an interval can carry its own. 0 stands for none.
class WaitStacks {
public:
    /// Indices of names, from the innermost function outwards.
    using Frames = std::span<const std::uint32_t>;

    std::uint32_t number_of(Frames frames) {
        const std::string_view bytes(reinterpret_cast<const char*>(frames.data()), frames.size_bytes());
        if (const auto found = numbers_.find(bytes); found != numbers_.end()) return found->second;
        // Moving a vector leaves its elements where they are.
        const std::vector<std::uint32_t>& kept = stacks_.emplace_back(frames.begin(), frames.end());
        const auto number = static_cast<std::uint32_t>(stacks_.size());
        numbers_.emplace(std::string_view(reinterpret_cast<const char*>(kept.data()), bytes.size()), number);
        return number;
    }

    Frames operator[](std::uint32_t number) const { return number == 0 ? Frames() : stacks_[number - 1]; }

private:
    std::vector<std::vector<std::uint32_t>> stacks_;
    std::unordered_map<std::string_view, std::uint32_t> numbers_;
};

}  // namespace braid::analysis
