#pragma once

#include <braid/coresight/memory.hpp>

#include <array>
#include <cstddef>
#include <optional>

#include "base/bytes.hpp"
#include "coresight/follower/arena.hpp"
#include "coresight/isa/sets.hpp"

namespace braid::coresight {

/// Instructions up to and including one that the trace reports, decoded once. It fills a cache line.
struct alignas(64) Block {
    /// Ready to emit. With a `reason`, the walk failed at `end`, and there may be no instructions.
    Element range;
    /// Where each outcome leads; null until first followed, and where following takes more than a look-up.
    std::array<Block*, 2> next{};
    /// Of a direct branch. For anything else, it is `range.end`.
    std::uint64_t target = 0;

    /// `target` if taken and `range.end` if not, by one load and no branch.
    std::uint64_t next_address(bool taken) const {
        constexpr std::size_t end = offsetof(Block, range) + offsetof(Element, end);
        return load<std::uint64_t>(
            reinterpret_cast<const char*>(this) + end + taken * (offsetof(Block, target) - end),
            std::endian::native);
    }
};

/// The flags of a range that ends with `instruction`.
constexpr std::uint16_t flags_of(const Instruction& instruction) {
    return instruction.conditional * Element::conditional | instruction.exchanges * Element::exchanges |
           instruction.compares * Element::compares;
}

/// An element's members from `kind` to `flags` as one word, to be combined and stored at once.
struct Tag {
    ElementKind kind = {};
    std::uint8_t source = 0;
    Isa isa = {};
    InstructionType type = {};
    std::uint8_t size = 0;
    Reason reason = {};
    std::uint16_t flags = 0;

    constexpr std::uint64_t word() const { return std::bit_cast<std::uint64_t>(*this); }

    static std::uint64_t of(const Element& element) {
        return load<std::uint64_t>(reinterpret_cast<const char*>(&element) + offsetof(Element, kind),
                                   std::endian::native);
    }
    static void store(Element& element, std::uint64_t word) {
        std::memcpy(reinterpret_cast<char*>(&element) + offsetof(Element, kind), &word, sizeof word);
    }
};

static_assert(offsetof(Element, flags) - offsetof(Element, kind) == offsetof(Tag, flags));

/// What a trace unit's configuration changes about blocks.
struct BlockRules {
    bool waits_end_blocks = false;
    bool data_barriers_end_blocks = false;
    bool return_stack = false;
};

/// The memory that one context sees, and the blocks found in it so far.
class Code {
public:
    /// What blocks depend on. It is compared for every packet, so it carries itself in two words.
    struct Key {
        Key(const Memory* visible, const Context& seen_from, std::uint8_t source_id, BlockRules block_rules);

        bool operator==(const Key& other) const { return memory == other.memory && words == other.words; }

        const Memory* memory;
        Context context;      ///< Simplified, so that contexts share blocks where they can
        std::uint8_t source;  ///< Only for a memory with a reader
        BlockRules rules;
        std::pair<std::uint64_t, std::uint64_t> words;
    };

    /// No real code runs this far without a branch.
    static constexpr std::uint32_t longest_walk = 1 << 16;
    static constexpr std::uint32_t most_zeros = 256;

    /// `arena` must outlive it.
    Code(const Key& key, Arena& arena);

    const Key& key() const { return key_; }

    Block* block_at(std::uint64_t address, Isa isa) {
        const std::size_t home = slot_of(address);
        for (std::size_t slot = home;; slot = (slot + 1) & mask_) {
            Block* const block = table_[slot];
            if (block == nullptr) return add_block(address, isa, slot);
            if (block->range.start != address || block->range.isa != isa) continue;
            // Most blocks are reached by links, so one that is looked up deserves the first try.
            if (slot != home) [[unlikely]]
                std::swap(table_[slot], table_[home]);
            return block;
        }
    }

    /// Null unless `block_at` would find it at the first try.
    Block* cached_block_at(std::uint64_t address, Isa isa) const {
        Block* const block = table_[slot_of(address)];
        return block != nullptr && block->range.start == address && block->range.isa == isa ? block : nullptr;
    }

    /// For a `block_at` that comes much later, and for one that comes soon.
    void prefetch_slot(std::uint64_t address) const {
        __builtin_prefetch(static_cast<const void*>(&table_[slot_of(address)]));
    }
    void prefetch(std::uint64_t address) const { __builtin_prefetch(table_[slot_of(address)]); }

    /// The bytes around `address`; empty if there are none.
    const Memory::Window& window_at(std::uint64_t address) {
        if (address - window_.address >= window_.bytes.size()) move_window(address);
        return window_;
    }

    /// What `window_at` gave last, which is likely to hold the next address too.
    const Memory::Window& last_window() const { return window_; }

    /// Walks through any branches as if not taken, until it reaches `end`.
    Block walk_to(std::uint64_t address, Isa isa, std::uint64_t end);

    /// Walks at most `count` instructions, ending early after a branch.
    Block walk_straight(std::uint64_t address, Isa isa, std::uint32_t count);

private:
    std::size_t slot_of(std::uint64_t address) const {
        return static_cast<std::size_t>(address * 0x9e3779b97f4a7c15 >> 40) & mask_;
    }

    bool ends_block(InstructionType type) const;
    /// Finds a block that lies within one window and holds no zeros. The rest take `walk_block`.
    template <Isa isa>
    bool scan(Block& block, std::uint64_t address);
    [[gnu::noinline]] void walk_block(Block& block, std::uint64_t address, Isa isa);
    template <class Predicate>
    void walk(Block& block, std::uint64_t address, Isa isa, std::uint32_t zero_limit, Predicate done);
    [[gnu::noinline]] std::optional<std::uint32_t> read_at_edge(std::uint64_t address, Isa isa);
    void move_window(std::uint64_t address);
    Block* add_block(std::uint64_t address, Isa isa, std::size_t slot);
    /// One copy for each instruction set keeps its scan in registers.
    template <Isa quick_isa>
    Block* add_block_of(std::uint64_t address, Isa isa, std::size_t slot);
    void start_table(std::size_t size);
    [[gnu::noinline]] void grow_table();

    Key key_;
    unsigned ending_types_;  ///< A bit for each `InstructionType`
    Arena* arena_;
    Memory::Window window_;
    Block** table_ = nullptr;
    std::size_t mask_ = 0;
    std::size_t block_count_ = 0;
    std::array<std::uint8_t, 256> read_buffer_{};
};

}  // namespace braid::coresight
