#pragma once

#include <cstdint>
#include <string_view>

namespace braid {

/// FNV-1a. Unlike std::hash, it is the same in every build, and so may be written to files.
inline std::uint64_t stable_hash(std::string_view text) {
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char letter : text) {
        hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
    }
    return hash;
}

/// What stands for the build ID of a file that has none: this, over each of its executable segments, from 0.
inline std::uint64_t hash_code(std::uint64_t earlier, std::string_view segment) {
    return earlier * 31 + stable_hash(segment);
}

/// For tables whose size is a power of two, where neighbouring or aligned keys would otherwise pile up.
struct IntegerHash {
    std::size_t operator()(std::uint64_t key) const {
        key = (key ^ key >> 32) * 0x9E3779B97F4A7C15;
        return static_cast<std::size_t>(key ^ key >> 32);
    }
};

}  // namespace braid
