#pragma once

#include "coresight/follower/code.hpp"

namespace braid::coresight {

/// The ranges that a few branch outcomes lead through from one address. Programs repeat few of these, so a
/// consumer that only adds up can work each out once.
struct Path {
    static constexpr unsigned longest = 8;

    /// Stands for a path among the elements. Its offset is that of the first outcome's packet, or a little
    /// later.
    static constexpr auto element_kind = static_cast<ElementKind>(255);

    static Path& of(const Element& element) {
        return *reinterpret_cast<Path*>(
            static_cast<std::uintptr_t>(element.start));  // NOLINT(performance-no-int-to-ptr)
    }

    Element range(unsigned index) const {
        Element range = blocks[index]->range;
        range.flags |= outcomes >> index & Element::taken;
        return range;
    }

    std::uint64_t address = 0;
    const Code* code = nullptr;
    /// Where the last range leads if `is_linked`, and otherwise where it ends.
    std::uint64_t next_address = 0;
    /// The consumer's own. It is null at first.
    void* summary = nullptr;
    /// The oldest is in bit 0, and a bit above the last is set.
    std::uint16_t outcomes = 0;
    Isa isa = Isa::unknown;
    Isa next_isa = Isa::unknown;
    /// It ends before the outcomes do where only the trace can say more.
    std::uint8_t length = 0;
    bool is_linked = false;
    std::array<const Block*, longest> blocks{};
};

/// The paths that have been followed. They last as long as their blocks.
class Paths {
public:
    /// `is_new` paths have nothing but what was asked for.
    [[gnu::always_inline]] Path& find(const Code& code, std::uint64_t address, Isa isa,
                                      std::uint16_t outcomes, Arena& arena, bool& is_new) {
        for (std::size_t slot = slot_of(&code, address, outcomes);; slot = (slot + 1) & (table_.size() - 1)) {
            Path* const path = table_[slot];
            is_new = path == nullptr;
            if (is_new) [[unlikely]]
                return add({.address = address, .code = &code, .outcomes = outcomes, .isa = isa}, slot,
                           arena);
            if (path->address == address && path->outcomes == outcomes && path->code == &code &&
                path->isa == isa)
                return *path;
        }
    }

private:
    std::size_t slot_of(const Code* code, std::uint64_t address, std::uint16_t outcomes) const {
        const std::uint64_t key =
            address + (std::uint64_t{outcomes} << 23) + reinterpret_cast<std::uintptr_t>(code);
        return static_cast<std::size_t>(key * 0x9e3779b97f4a7c15 >> 40) & (table_.size() - 1);
    }

    Path& add(const Path& path, std::size_t slot, Arena& arena);

    std::vector<Path*> table_{16};
    std::size_t count_ = 0;
};

}  // namespace braid::coresight
