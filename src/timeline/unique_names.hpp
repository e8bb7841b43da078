#pragma once

#include <string>
#include <unordered_map>

namespace braid::timeline {

/// Keeps the fields of one structure apart, since they become keys and columns.
class UniqueNames {
public:
    bool is_taken(const std::string& name) const { return repeats_.contains(name); }

    /// `name`, or if that is taken `name_`, `name_2` and so on.
    std::string take(const std::string& name) {
        const auto [entry, is_new] = repeats_.try_emplace(name);
        if (is_new) return name;
        for (std::size_t& repeats = entry->second;;) {
            std::string other = name + "_" + (++repeats == 1 ? "" : std::to_string(repeats));
            if (repeats_.try_emplace(other).second) return other;
        }
    }

private:
    std::unordered_map<std::string, std::size_t> repeats_;
};

}  // namespace braid::timeline
