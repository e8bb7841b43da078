#include "coresight/follower/code.hpp"

#include <algorithm>

#include "coresight/access.hpp"

namespace braid::coresight {
namespace {

[[gnu::always_inline]] inline void complete(Block& block, std::uint64_t end, std::uint32_t count, Isa isa,
                                            const Instruction& last, Reason reason) {
    block.range.end = end;
    block.range.count = count;
    // Summed, because GCC would insert each member with a mask.
    const auto part = [](auto value, Tag unit) { return static_cast<std::uint64_t>(value) * unit.word(); };
    Tag::store(block.range, Tag{.isa = isa, .reason = reason}.word() +
                                part(last.type, {.type = InstructionType{1}}) + part(last.size, {.size = 1}) +
                                part(flags_of(last), {.flags = 1}));
}

}  // namespace

Code::Key::Key(const Memory* visible, const Context& seen_from, std::uint8_t source_id,
               BlockRules block_rules)
    : memory(visible),
      context(visible != nullptr ? MemoryAccess::simplify(*visible, seen_from) : Context()),
      source(visible != nullptr && MemoryAccess::reader(*visible) ? source_id : 0),
      rules(block_rules) {
    Element packed;
    set_context(packed, context);
    words = {packed.end << 32 | packed.start, packed.count << 16 | source << 8 | rules.waits_end_blocks << 2 |
                                                  rules.data_barriers_end_blocks << 1 | rules.return_stack};
}

Code::Code(const Key& key, Arena& arena) : key_(key), arena_(&arena) {
    const auto bit = [](InstructionType type) { return 1U << static_cast<unsigned>(type); };
    ending_types_ = ~bit(InstructionType::other);
    if (!key.rules.waits_end_blocks) ending_types_ &= ~bit(InstructionType::wait);
    if (!key.rules.data_barriers_end_blocks) ending_types_ &= ~bit(InstructionType::data_barrier);
    // The first context is often the only one, while later ones may come in thousands.
    start_table(arena.size() == 0 ? 4096 : 1024);
}

bool Code::ends_block(InstructionType type) const {
    return ending_types_ >> static_cast<unsigned>(type) & 1;
}

template <Isa isa>
[[gnu::always_inline]] inline bool Code::scan(Block& block, std::uint64_t address) {
    using Set = isa::Set<isa>;
    const Memory::Window& window = window_at(address);
    if (window.bytes.size() < 8) return false;
    const std::uint8_t* const first = window.bytes.data() + (address - window.address);
    const std::uint8_t* const limit =
        window.bytes.data() +
        std::min<std::size_t>(window.bytes.size() - 7, address - window.address + longest_walk);
    if (first >= limit) return false;
    std::size_t opcode = load<std::uint32_t>(first);
    std::uint32_t count = 1;
    block.range.start = address;
    for (const std::uint8_t* place = first; place < limit; ++count, Set::advance(place, opcode)) {
        isa::T32Family family;
        if (!Set::may_matter(opcode, family) && (isa == Isa::t32 || opcode != 0)) [[likely]]
            continue;
        if (opcode == 0) break;
        const std::uint64_t here = address + (place - first);
        Set::inspect(here, opcode, family, [&](const Instruction& last, std::uint64_t taken_address) {
            block.target = taken_address;
            complete(block, here + last.size, count, isa, last, Reason::none);
        });
        if (!ends_block(block.range.type)) continue;
        // New code is mostly followed by more.
        __builtin_prefetch(place + 32);
        __builtin_prefetch(reinterpret_cast<const void*>(
            reinterpret_cast<std::uintptr_t>(first) + static_cast<std::uintptr_t>(block.target - address)));
        return true;
    }
    return false;
}

template <class Predicate>
[[gnu::flatten]] void Code::walk(Block& block, std::uint64_t address, Isa isa, std::uint32_t zero_limit,
                                 Predicate done) {
    block.range.start = address;
    Instruction last;
    std::uint32_t count = 0;
    const auto walk_set = [&](auto set) {
        for (std::uint32_t zeros = 0;;) {
            const std::uint64_t place = address - window_.address;
            std::uint32_t opcode = 0;
            if (place < window_.bytes.size() && window_.bytes.size() - place >= 4) [[likely]] {
                opcode = load<std::uint32_t>(window_.bytes.data() + place);
            } else if (const auto pieced = read_at_edge(address, isa)) {
                opcode = *pieced;
            } else {
                return Reason::missing_memory;
            }
            last = set.classify(address, opcode);
            if (!ends_block(last.type)) last.type = InstructionType::other;
            address += last.size;
            if (done(last.type, address, ++count)) return Reason::none;
            // What lies after a 16-bit instruction is not read at a window's edge, so it must not count.
            zeros = (last.size == 2 ? opcode & 0xffff : opcode) == 0 ? zeros + 1 : 0;
            if (zeros == zero_limit) return Reason::zeros;
            if (count == longest_walk) return Reason::runaway;
        }
    };
    const Reason reason = isa > Isa::a64 ? Reason::unsupported_isa : isa::with_set(isa, walk_set);
    complete(block, address, count, isa, last, reason);
    block.target = is_direct(last.type) ? last.target : address;
}

Block Code::walk_to(std::uint64_t address, Isa isa, std::uint64_t end) {
    if (end - address > std::uint64_t{longest_walk} * 4) {
        // Out of reach, but a missing image is the likelier cause, so look as far as the first branch.
        Block block = *block_at(address, isa);
        if (block.range.reason == Reason::none) block.range.reason = Reason::runaway;
        return block;
    }
    // In AArch32 zeros do execute, and here the trace vouches for the far end.
    Block block;
    walk(block, address, isa, isa == Isa::a64 ? most_zeros : longest_walk,
         [end](InstructionType, std::uint64_t next, std::uint32_t) { return next >= end; });
    if (block.range.reason == Reason::none && block.range.end != end) block.range.reason = Reason::runaway;
    return block;
}

Block Code::walk_straight(std::uint64_t address, Isa isa, std::uint32_t count) {
    Block block;
    walk(block, address, isa, most_zeros, [count](InstructionType type, std::uint64_t, std::uint32_t walked) {
        return walked >= count || is_direct(type) || is_indirect(type);
    });
    return block;
}

/// An instruction may straddle two pieces, and a 16-bit one may end the last.
std::optional<std::uint32_t> Code::read_at_edge(std::uint64_t address, Isa isa) {
    std::uint32_t opcode = 0;
    for (unsigned index = 0; index < 4; ++index) {
        if (index == 2 && isa == Isa::t32 && !isa::is_wide_t32(opcode)) break;
        const Memory::Window window = window_at(address + index);
        if (window.bytes.empty()) return std::nullopt;
        opcode |= std::uint32_t{window.bytes[address + index - window.address]} << index * 8;
    }
    return opcode;
}

void Code::move_window(std::uint64_t address) {
    if (key_.memory == nullptr) return;
    window_ = key_.memory->find(address, key_.context);
    if (window_.bytes.empty() && MemoryAccess::reader(*key_.memory)) {
        const std::size_t size =
            MemoryAccess::reader(*key_.memory)(address, read_buffer_, key_.context, key_.source);
        const std::uint64_t gap = MemoryAccess::gap_size(*key_.memory, address, key_.context);
        window_ = {address,
                   Bytes(read_buffer_).first(std::min<std::uint64_t>({size, read_buffer_.size(), gap}))};
    }
    // No window spans the place where 32-bit addresses wrap, so a walk well inside one need not look for it.
    constexpr std::uint64_t wrap = std::uint64_t{1} << 32;
    if (const std::uint64_t below = wrap - window_.address;
        window_.address < wrap && below < window_.bytes.size()) {
        window_ = address < wrap ? Memory::Window{window_.address, window_.bytes.first(below)}
                                 : Memory::Window{wrap, window_.bytes.subspan(below)};
    }
}

void Code::walk_block(Block& block, std::uint64_t address, Isa isa) {
    walk(block, address, isa, most_zeros,
         [](InstructionType type, std::uint64_t, std::uint32_t) { return type != InstructionType::other; });
}

template <Isa quick_isa>
[[gnu::noinline]] Block* Code::add_block_of(std::uint64_t address, Isa isa, std::size_t slot) {
    Block* const block = std::construct_at(arena_->take<Block>(1));
    if (isa != quick_isa || !scan<quick_isa>(*block, address)) walk_block(*block, address, isa);
    // One of these is looked up next.
    prefetch_slot(block->range.end);
    prefetch_slot(block->target);
    table_[slot] = block;
    if (++block_count_ * 3 > mask_) grow_table();
    return block;
}

Block* Code::add_block(std::uint64_t address, Isa isa, std::size_t slot) {
    if (isa == Isa::t32) return add_block_of<Isa::t32>(address, isa, slot);
    if (isa == Isa::a64) return add_block_of<Isa::a64>(address, isa, slot);
    return add_block_of<Isa::a32>(address, isa, slot);
}

void Code::start_table(std::size_t size) {
    table_ = arena_->take<Block*>(size);
    std::uninitialized_fill_n(table_, size, nullptr);
    mask_ = size - 1;
}

void Code::grow_table() {
    const std::span old(table_, mask_ + 1);
    start_table(4 * old.size());
    // Packed first, because which slots are taken cannot be predicted.
    std::size_t count = 0;
    for (Block* const block : old) {
        old[count] = block;
        count += block != nullptr;
    }
    for (Block* const block : old.first(count)) {
        std::size_t slot = slot_of(block->range.start);
        while (table_[slot] != nullptr) {
            slot = (slot + 1) & mask_;
        }
        table_[slot] = block;
    }
    arena_->give_back(std::as_writable_bytes(old));
}

}  // namespace braid::coresight
