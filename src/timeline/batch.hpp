#pragma once

#include <memory>
#include <span>

#include "timeline/catalog.hpp"
#include "timeline/keeper.hpp"

namespace braid::timeline {

/// Memory that is given out piecemeal, never moves, and is taken back all at once.
class Arena {
public:
    Arena() = default;
    Arena(const Arena&) = delete;
    Arena& operator=(const Arena&) = delete;
    ~Arena() { release(); }

    /// Room for values that the caller then assigns, every one.
    Value* values(std::size_t count) { return reinterpret_cast<Value*>(bytes(count * sizeof(Value))); }
    std::uint8_t* bytes(std::size_t size) {
        size = (size + 7) & ~std::size_t{7};
        if (size > size_ - used_) [[unlikely]] {
            grow(size);
        }
        used_ += size;
        return block_.get() + (used_ - size);
    }
    std::string_view copy(std::string_view text);
    /// Keeps the largest block, so that steady reading allocates nothing.
    void clear();
    /// Keeps nothing.
    void release();
    std::size_t bytes_used() const { return retired_size_ + used_ - start_; }

private:
    using Block = Keeper::Block;
    void grow(std::size_t needed);

    Block block_;
    std::size_t size_ = 0;
    std::size_t used_ = 0;
    /// The bytes before this belong to events that a Keeper makes last.
    std::size_t start_ = 0;
    /// With their sizes.
    std::vector<std::pair<Block, std::size_t>> retired_;
    std::size_t retired_size_ = 0;
};

/// Where a source builds what it returns: `clear()`, add while `has_room()`, return `events()`.
class Batch {
public:
    /// The default stays in the first-level cache. One of many streams should take less.
    explicit Batch(std::size_t capacity = 256) : capacity_(capacity) {}

    void clear() {
        size_ = 0;
        arena_.clear();
    }
    /// An empty batch would end its stream, so what only rejected events used is taken back.
    bool has_room() {
        if (arena_.bytes_used() < usual_bytes()) return size_ < capacity_;
        if (size_ == 0) arena_.clear();
        return size_ == 0;
    }
    std::size_t usual_bytes() const { return capacity_ * 512; }

    /// The reference lasts until the next addition. Adding to a full batch is allowed.
    Event& add(Time time, const EventClass* event_class) {
        if (size_ == events_.size()) [[unlikely]] {
            grow();
        }
        return events_[size_++] = {.time = time, .event_class = event_class};
    }
    Event& add_lost(const Catalog& catalog, Time time, std::optional<std::uint64_t> count);
    void remove_last() { --size_; }

    /// For a tight loop: fill the start of this, then `commit` that many.
    std::span<Event> room() {
        if (size_ == events_.size()) grow();
        return std::span(events_).first(std::max(size_, capacity_)).subspan(size_);
    }
    void commit(std::size_t count) { size_ += count; }

    Arena& arena() { return arena_; }
    std::span<Event> events() { return {events_.data(), size_}; }

private:
    void grow();

    std::size_t capacity_;
    std::size_t size_ = 0;
    std::vector<Event> events_;
    Arena arena_;
};

}  // namespace braid::timeline
