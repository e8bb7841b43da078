#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace braid::timeline {

/// While one exists, the memory that this thread's events refer to comes to it instead of being freed or used
/// again. So copies of events last beyond their batch, and other threads can read them.
class Keeper {
public:
    using Block = std::unique_ptr<std::uint8_t[]>;

    Keeper() : outer_(std::exchange(current_, this)) {}
    Keeper(const Keeper&) = delete;
    Keeper& operator=(const Keeper&) = delete;
    ~Keeper() { current_ = outer_; }

    static bool exists() { return current_ != nullptr; }

    /// For streams: no later event refers to `block`.
    static void release(Block block, std::size_t size) {
        if (!current_ || !block) return;
        current_->blocks_.push_back(std::move(block));
        current_->size_ += size;
    }

    /// In bytes.
    std::size_t size() const { return size_; }

    /// Hold these for as long as any event that has been read so far.
    std::vector<Block> take() {
        size_ = 0;
        return std::exchange(blocks_, {});
    }

private:
    static inline thread_local Keeper* current_ = nullptr;

    Keeper* outer_;
    std::vector<Block> blocks_;
    std::size_t size_ = 0;
};

}  // namespace braid::timeline
