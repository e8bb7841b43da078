#pragma once

#include <array>
#include <deque>
#include <unordered_map>

#include "analysis/activity.hpp"

namespace braid::analysis {

/// A CTF export has this in place of an absent symbol or file.
inline constexpr std::string_view unknown_name = "[unknown]";

class Names {
public:
    /// Symbols come from tables that stay where they are, so the text's address is a good first guess.
    const Name& of(std::string_view text) {
        const Name*& recent = recent_[slot(reinterpret_cast<std::uintptr_t>(text.data()))];
        if (!recent || recent->text != text) recent = &find(text);
        return *recent;
    }
    /// `0x401a20`
    const Name& of_address(std::uint64_t address);

private:
    static constexpr unsigned slot_bits = 12;
    static std::size_t slot(std::uint64_t key) { return key * 0x9E3779B97F4A7C15 >> (64 - slot_bits); }
    const Name& find(std::string_view text);

    std::deque<Name> names_;
    std::unordered_map<std::string_view, const Name*> by_text_;
    std::unordered_map<std::uint64_t, const Name*> by_address_;
    std::array<const Name*, 1 << slot_bits> recent_{};
};

}  // namespace braid::analysis
