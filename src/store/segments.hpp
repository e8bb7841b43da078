#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/descriptor.hpp"

namespace braid::store {

/// Memory for the finished parts of an index, which never move. Beyond a budget it comes from a file without
/// a name, whose pages the kernel can drop.
class Segments {
public:
    explicit Segments(std::size_t private_budget = std::size_t{256} << 20)
        : private_budget_(private_budget) {}
    Segments(const Segments&) = delete;
    Segments& operator=(const Segments&) = delete;
    ~Segments();

    /// A copy that is aligned for any number. Throws Error if there is no room.
    const void* keep(const void* data, std::size_t size);

private:
    void add_segment();

    std::size_t private_budget_;
    std::vector<std::byte*> segments_;
    std::span<std::byte> room_;
    Descriptor file_;
    std::size_t file_size_ = 0;
};

}  // namespace braid::store
