#include "coresight/flow/code.hpp"

#include <algorithm>

namespace braid::coresight {

Code::Code(const Key& key, std::size_t& footprint)
    : key_(key), footprint_(&footprint), table_(256), mask_(table_.size() - 1) {
    footprint += sizeof(Code) + table_.size() * sizeof(void*);
}

template <class Predicate>
Block Code::walk(std::uint64_t address, Isa isa, std::uint32_t zero_limit, Predicate done) {
    Block block = {.range = {.start = address, .isa = isa}};
    Instruction last;
    std::uint32_t count = 0;
    std::uint32_t zeros = 0;
    Reason reason = isa > Isa::a64 ? Reason::unsupported_isa : Reason::none;
    while (reason == Reason::none) {
        std::uint32_t opcode = 0;
        if (!read_opcode(address, isa, opcode)) {
            reason = Reason::missing_memory;
            break;
        }
        last = decode(address, isa, opcode);
        address += last.size;
        if (done(last, address, ++count)) break;
        zeros = opcode == 0 ? zeros + 1 : 0;
        if (zeros == zero_limit) reason = Reason::zeros;
        if (count == longest_walk) reason = Reason::runaway;
    }
    block.range.end = address;
    block.range.count = count;
    block.range.reason = reason;
    end_with(block.range, last);
    block.target = last.target;
    return block;
}

Block Code::walk_to(std::uint64_t address, Isa isa, std::uint64_t end) {
    if (end - address > std::uint64_t{longest_walk} * 4) {
        // Out of reach, but a missing image is the likelier cause, so look as far as the first branch.
        Block block = *block_at(address, isa);
        if (block.range.reason == Reason::none) block.range.reason = Reason::runaway;
        return block;
    }
    // In AArch32 zeros do execute, and here the trace vouches for the far end.
    Block block = walk(address, isa, isa == Isa::a64 ? most_zeros : longest_walk,
                       [&](const Instruction&, std::uint64_t next, std::uint32_t) { return next >= end; });
    if (block.range.reason == Reason::none && block.range.end != end) block.range.reason = Reason::runaway;
    return block;
}

Block Code::walk_straight(std::uint64_t address, Isa isa, std::uint32_t count) {
    return walk(address, isa, most_zeros, [&](const Instruction& last, std::uint64_t, std::uint32_t walked) {
        return walked >= count || is_direct(last.type) || is_indirect(last.type);
    });
}

/// An instruction may straddle two pieces, and a 16-bit one may end the last.
bool Code::read_at_edge(std::uint64_t address, Isa isa, std::uint32_t& opcode) {
    opcode = 0;
    for (unsigned index = 0; index < 4; ++index) {
        if (index == 2 && isa == Isa::t32 && !isa::is_wide_t32(opcode)) break;
        const std::uint64_t place = address + index;
        if (place - window_.address >= window_.bytes.size() && !move_window(place)) return false;
        opcode |= std::uint32_t{window_.bytes[place - window_.address]} << index * 8;
    }
    return true;
}

bool Code::move_window(std::uint64_t address) {
    if (key_.memory == nullptr) return false;
    window_ = key_.memory->find(address, key_.context);
    if (window_.bytes.empty() && key_.memory->reader()) {
        const std::size_t size = key_.memory->reader()(address, read_buffer_, key_.context, key_.source);
        window_ = {address, Bytes(read_buffer_).first(std::min(size, read_buffer_.size()))};
    }
    return !window_.bytes.empty();
}

Block* Code::add_block(std::uint64_t address, Isa isa, std::size_t slot) {
    if (slabs_.empty() || slabs_.back().size() == slabs_.back().capacity()) {
        const std::size_t size = std::clamp<std::size_t>(block_count_, 32, 1024);
        slabs_.emplace_back().reserve(size);
        *footprint_ += size * sizeof(Block);
    }
    Block* const block = &slabs_.back().emplace_back(
        walk(address, isa, most_zeros, [](const Instruction& last, std::uint64_t, std::uint32_t) {
            return last.type != InstructionType::other;
        }));
    table_[slot] = block;
    if (++block_count_ * 4 > table_.size()) grow_table();
    return block;
}

void Code::grow_table() {
    *footprint_ += table_.size() * sizeof(void*);
    table_.assign(table_.size() * 2, nullptr);
    mask_ = table_.size() - 1;
    for (std::vector<Block>& slab : slabs_) {
        for (Block& block : slab) {
            std::size_t slot = slot_of(block.range.start);
            while (table_[slot] != nullptr) {
                slot = (slot + 1) & mask_;
            }
            table_[slot] = &block;
        }
    }
}

}  // namespace braid::coresight
