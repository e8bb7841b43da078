#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace braid::coresight {

/// Memory for blocks and their tables, which all go at once. A large program's lie in huge pages where the
/// system has them, since faulting small ones in would cost as much as finding the blocks.
class Arena {
public:
    static constexpr std::size_t alignment = 64;

    /// Room for `count` items, which are not constructed and will not be destroyed.
    template <class Item>
    Item* take(std::size_t count) {
        static_assert(alignof(Item) <= alignment && std::is_trivially_destructible_v<Item>);
        const std::size_t size = round_up(count * sizeof(Item), alignment);
        if (size > left_) [[unlikely]]
            move_on(size);
        left_ -= size;
        return reinterpret_cast<Item*>(std::exchange(next_, next_ + size));
    }

    /// Lets later items use what `take` gave.
    void give_back(std::span<std::byte> room) { spares_.push_back(room); }

    /// Of all its pieces, in bytes.
    std::size_t size() const { return size_; }

private:
    struct Free {
        std::size_t size;
        bool is_huge;
        void operator()(void* piece) const;
    };

    static constexpr std::size_t round_up(std::size_t size, std::size_t unit) {
        return (size + unit - 1) / unit * unit;
    }

    void move_on(std::size_t least);
    std::span<std::byte> add_piece(std::size_t least);

    std::vector<std::unique_ptr<void, Free>> pieces_;
    std::vector<std::span<std::byte>> spares_;
    std::byte* next_ = nullptr;
    std::size_t left_ = 0;
    std::size_t size_ = 0;
};

}  // namespace braid::coresight
