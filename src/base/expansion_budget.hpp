#pragma once

#include <cstdint>
#include <string>

#include "base/error.hpp"

namespace braid {

/// Bounds the decompressed bytes that one file makes its reader hold, however many blocks they come in.
class ExpansionBudget {
public:
    static constexpr std::uint64_t free_mebibytes = 64;
    static constexpr std::uint64_t largest_ratio = 100;

    /// `remedy` says how to make a file that is not compressed.
    ExpansionBudget(std::uint64_t file_size, const char* remedy)
        : left_((free_mebibytes << 20) + largest_ratio * file_size), remedy_(remedy) {}

    /// Throws Error, and spends nothing, if there is not that much left.
    void spend(std::uint64_t size) {
        if (size > left_) {
            throw Error("decompressed, the file takes more than the limit of " +
                        std::to_string(free_mebibytes) + " MiB plus " + std::to_string(largest_ratio) +
                        " times its size; " + remedy_);
        }
        left_ -= size;
    }

private:
    std::uint64_t left_;
    const char* remedy_;
};

}  // namespace braid
