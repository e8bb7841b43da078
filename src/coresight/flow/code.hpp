#pragma once

#include <braid/coresight/memory.hpp>

#include <array>
#include <memory>
#include <vector>

#include "base/bytes.hpp"
#include "coresight/isa/encodings.hpp"

namespace braid::coresight {

/// Instructions up to and including one that the trace reports, decoded once. It fills a cache line.
struct alignas(64) Block {
    /// Ready to emit. With a `reason`, the walk failed at `end`, and there may be no instructions.
    Element range;
    /// Where each outcome leads; null until first followed, and where following takes more than a look-up.
    std::array<Block*, 2> next{};
    std::uint64_t target = 0;
};

/// What a trace unit's configuration changes about blocks.
struct BlockRules {
    bool waits_end_blocks = false;
    bool data_barriers_end_blocks = false;
    bool return_stack = false;

    bool operator==(const BlockRules&) const = default;
};

/// The memory that one context sees, and the blocks found in it so far.
class Code {
public:
    struct Key {
        const Memory* memory = nullptr;
        Context context;          ///< Simplified, so that contexts share blocks where they can
        std::uint8_t source = 0;  ///< Only for a memory with a reader
        BlockRules rules;

        bool operator==(const Key&) const = default;
    };

    /// No real code runs this far without a branch.
    static constexpr std::uint32_t longest_walk = 1 << 16;
    static constexpr std::uint32_t most_zeros = 256;

    /// Adds the bytes that it allocates to `footprint`.
    Code(const Key& key, std::size_t& footprint);

    const Key& key() const { return key_; }

    Block* block_at(std::uint64_t address, Isa isa) {
        for (std::size_t slot = slot_of(address);; slot = (slot + 1) & mask_) {
            Block* const block = table_[slot];
            if (block == nullptr) return add_block(address, isa, slot);
            if (block->range.start == address && block->range.isa == isa) return block;
        }
    }

    /// False if there is no memory for it.
    bool fetch(std::uint64_t address, Isa isa, Instruction& instruction) {
        std::uint32_t opcode = 0;
        if (!read_opcode(address, isa, opcode)) return false;
        instruction = decode(address, isa, opcode);
        return true;
    }

    /// Walks through any branches as if not taken, until it reaches `end`.
    Block walk_to(std::uint64_t address, Isa isa, std::uint64_t end);

    /// Walks at most `count` instructions, ending early after a branch.
    Block walk_straight(std::uint64_t address, Isa isa, std::uint32_t count);

    /// Makes `instruction` the last of `range`.
    static void end_with(Element& range, const Instruction& instruction) {
        range.type = instruction.type;
        range.size = instruction.size;
        range.flags = instruction.conditional * Element::conditional |
                      instruction.exchanges * Element::exchanges | instruction.compares * Element::compares;
    }

private:
    std::size_t slot_of(std::uint64_t address) const {
        return static_cast<std::size_t>(address * 0x9e3779b97f4a7c15 >> 40) & mask_;
    }

    bool read_opcode(std::uint64_t address, Isa isa, std::uint32_t& opcode) {
        const std::uint64_t place = address - window_.address;
        if (place >= window_.bytes.size() || window_.bytes.size() - place < 4) {
            return read_at_edge(address, isa, opcode);
        }
        opcode = load<std::uint32_t>(window_.bytes.data() + place);
        return true;
    }

    Instruction decode(std::uint64_t address, Isa isa, std::uint32_t opcode) const {
        Instruction instruction = isa::classify_any(isa, address, opcode);
        if ((instruction.type == InstructionType::wait && !key_.rules.waits_end_blocks) ||
            (instruction.type == InstructionType::data_barrier && !key_.rules.data_barriers_end_blocks)) {
            instruction.type = InstructionType::other;
        }
        return instruction;
    }

    template <class Predicate>
    Block walk(std::uint64_t address, Isa isa, std::uint32_t zero_limit, Predicate done);
    bool read_at_edge(std::uint64_t address, Isa isa, std::uint32_t& opcode);
    bool move_window(std::uint64_t address);
    Block* add_block(std::uint64_t address, Isa isa, std::size_t slot);
    void grow_table();

    Key key_;
    std::size_t* footprint_;
    Memory::Window window_;
    std::vector<Block*> table_;
    std::size_t mask_;
    std::size_t block_count_ = 0;
    std::vector<std::vector<Block>> slabs_;
    std::array<std::uint8_t, 256> read_buffer_{};
};

}  // namespace braid::coresight
