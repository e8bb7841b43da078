#pragma once

#include <braid/coresight/decoder.hpp>

#include <unordered_map>

#include "coresight/follower/code.hpp"
#include "coresight/follower/path.hpp"

namespace braid::coresight {

/// Collects items, few enough to stay in the first-level cache, and hands them to a sink.
template <class Item>
class Batch {
public:
    /// A batch is handed over once it holds this many, so there is always room for as many again.
    static constexpr std::size_t capacity = 256;

    Batch() = default;
    Batch(const Batch&) = delete;
    Batch& operator=(const Batch&) = delete;

    void connect(typename BasicDecoder<Item>::Sink sink) {
        sink_ = std::move(sink);
        items_.resize(2 * capacity);
        end_ = items_.data();
        limit_ = end_ + capacity;
    }

    /// Room for `capacity` items, to be followed by `extend_to`.
    Item* reserve() {
        if (end_ >= limit_) [[unlikely]]
            flush();
        return end_;
    }
    void extend_to(Item* end) { end_ = end; }

    Item& add(const Item& item) {
        reserve();
        return *end_++ = item;
    }

    [[gnu::noinline]] void flush() {
        const std::span<const Item> batch(items_.data(), end_);
        end_ = items_.data();
        if (!batch.empty()) sink_(batch);
    }

private:
    typename BasicDecoder<Item>::Sink sink_;
    std::vector<Item> items_;
    Item* end_ = nullptr;
    Item* limit_ = nullptr;
};

/// What one thread decodes with. Nothing in it affects the result: that depends only on the sources' state,
/// which can therefore be copied, compared and moved between threads.
class Workspace {
public:
    Batch<Element> elements;
    Batch<Packet> packets;
    Statistics statistics;
    /// Whether ETMv4 and ETE may give paths in place of ranges. Their packets are then not all counted.
    bool takes_paths = false;

    /// For ranges that are rearranged on their way to `elements`.
    std::array<Element, Batch<Element>::capacity> ranges;

    Code& code(std::uint8_t source, const Code::Key& key) {
        Code* const recent = recent_[source];
        if (recent == nullptr || recent->key() != key) [[unlikely]]
            return find_code(source, key);
        return *recent;
    }

    [[gnu::always_inline]] Path& path(const Code& code, std::uint64_t address, Isa isa,
                                      std::uint16_t outcomes, bool& is_new) {
        return paths_.find(code, address, isa, outcomes, arena_, is_new);
    }

    void forget_code() { forgetting_ = true; }

    /// Drops the blocks if asked to, or if there are too many. No pointer to one may be held.
    void trim_block_cache() {
        if (forgetting_ || arena_.size() > largest_footprint) clear_code();
    }

private:
    static constexpr std::size_t largest_footprint = 64 << 20;

    struct KeyHash {
        std::size_t operator()(const Code::Key& key) const {
            return static_cast<std::size_t>((key.words.first ^ key.words.first >> 29) * 131 +
                                            key.words.second);
        }
    };

    Code& find_code(std::uint8_t source, const Code::Key& key);
    void clear_code();

    Arena arena_;
    std::unordered_map<Code::Key, Code, KeyHash> code_;
    std::array<Code*, source_limit> recent_{};
    Paths paths_;
    bool forgetting_ = false;
};

}  // namespace braid::coresight
