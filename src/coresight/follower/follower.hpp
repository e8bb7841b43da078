#pragma once

#include "coresight/follower/outcomes.hpp"
#include "coresight/follower/return_stack.hpp"
#include "coresight/follower/workspace.hpp"

namespace braid::coresight {

/// Tracks where a processor is executing, and turns what the trace says of its progress into ranges.
/// Every instruction trace protocol drives one.
class Follower {
public:
    Follower(const Source& source, BlockRules rules);

    bool knows_address() const { return position_ == Position::known; }
    std::uint64_t address() const { return address_; }
    Isa isa() const { return isa_; }
    const Context& context() const { return context_; }

    void go_to(std::uint64_t address, Isa isa) {
        address_ = address;
        isa_ = isa;
        position_ = Position::known;
    }
    /// `go_to` in the same instruction set, or `lose_track`, without a branch.
    void move_to(std::uint64_t address, bool lost) {
        address_ = address & (std::uint64_t{lost} - 1);
        position_ = lost ? Position::unknown : Position::known;
    }
    void set_isa(Isa isa) { isa_ = isa; }

    /// Forgets the address, as at a gap in the trace.
    void lose_track() {
        address_ = 0;
        position_ = Position::unknown;
    }
    void clear_return_stack();

    /// Changes what memory is visible, and says so.
    void enter(Workspace& workspace, const Context& context, const Element& element);

    /// Gives a sink the chance to call `forget_code` before anything more is read.
    void let_memory_change(Workspace& workspace) const;

    Element& emit(Workspace& workspace, Element element) const {
        element.source = source_;
        return workspace.elements.add(element);
    }

    Code& code(Workspace& workspace) const { return workspace.code(source_, key_); }

    /// Follows at most a batch of branch outcomes. With `redirected`, the caller promises a `go_to` next, so
    /// where the last one leads does not matter.
    template <class Outcomes>
    void follow(Workspace& workspace, Code& code, Outcomes outcomes, bool redirected);

    /// As `follow`, but it gives paths where it can, and leaves fewer than `least` outcomes. There must be no
    /// return stack.
    void follow_paths(Workspace& workspace, Code& code, PacketOutcomes& outcomes, std::size_t least);

    /// The part of `follow` that changes no state: writes ranges until the outcomes or the links end. Leaves
    /// `block` and `out` at the last range, and returns where its link leads.
    template <class Outcomes>
    Block* follow_links(Block*& block, Outcomes& outcomes, Element*& out) const;

    /// Without a return stack, whether a `go_to` is all that need follow a block's range.
    static bool leaves_quietly(const Block& block) {
        return block.range.reason == Reason::none && block.range.type != InstructionType::exception_return;
    }
    bool has_return_stack() const { return key_.rules.return_stack; }

    /// `follow` for an outcome of AArch32 that comes alone, where linking blocks would only add a look-up.
    void follow_one(Workspace& workspace, Code& code, bool taken, std::uint64_t offset, std::uint32_t cycles,
                    std::uint16_t flags);

    /// Takes the target of the last indirect branch from the return stack, if the trace has not given it.
    void pop_return(Workspace& workspace, std::uint64_t offset) {
        if (position_ >= Position::after_indirect) pop_return_stack(workspace, offset);
    }

    /// Execution ran on, taking no branch, up to `end`.
    void run_to(Workspace& workspace, std::uint64_t end, std::uint64_t offset);

    /// The same up to and including the instruction at `last`, which was taken.
    void run_through(Workspace& workspace, std::uint64_t last, std::uint64_t offset);

    /// `count` instructions ran by an untraced path that led to `next`.
    void run_untraced(Workspace& workspace, std::uint32_t count, std::uint64_t next, std::uint64_t offset);

    /// Goes where the last instruction of `range` leads; `target` is a direct branch's.
    void move_past(const Element& range, std::uint64_t target);

    /// Reports a walk that failed, with any instructions that it can vouch for.
    void give_up(Workspace& workspace, Element range);

    /// For ETE, which has no packet for an exception return.
    void report_exception_returns() { reports_exception_returns_ = true; }

    /// Between a trace info and its address, the trace unit's return stack is still being reset.
    void suspend_return_stack(bool suspended) { return_stack_suspended_ = suspended; }

    bool operator==(const Follower&) const = default;

private:
    enum class Position : std::uint8_t {
        known,
        unknown,
        in_missing_memory,
        // Only with a return stack, which gives the target unless the trace does.
        after_indirect,
        after_indirect_call,
    };

    std::uint64_t masked(std::uint64_t address) const {
        return isa_ == Isa::a64 ? address : address & 0xffffffff;
    }
    void leave_block(Workspace& workspace, Code& code, Block& block, Element* range);
    void find_path(Code& code, Path& path) const;
    void pop_return_stack(Workspace& workspace, std::uint64_t offset);

    std::uint64_t address_ = 0;
    Isa isa_ = Isa::unknown;
    Position position_ = Position::unknown;
    std::uint8_t source_;
    bool reports_exception_returns_ = false;
    bool return_stack_suspended_ = false;
    /// What a range's tag adds to its block's, by outcome.
    std::array<std::uint64_t, 2> outcome_tags_;
    Context context_;
    Code::Key key_;
    ReturnStack return_stack_;
};

inline void Follower::move_past(const Element& range, std::uint64_t target) {
    go_to(range.end, range.isa);
    if (!range.has(Element::taken)) return;
    const bool stacks = key_.rules.return_stack && !return_stack_suspended_;
    if (stacks && is_call(range.type)) return_stack_.push({range.end, range.isa == Isa::t32});
    if (is_direct(range.type)) {
        address_ = target;
        if (range.has(Element::exchanges)) isa_ = range.isa == Isa::t32 ? Isa::a32 : Isa::t32;
    } else if (is_indirect(range.type)) {
        position_ = !stacks               ? Position::unknown
                    : is_call(range.type) ? Position::after_indirect_call
                                          : Position::after_indirect;
    }
}

[[gnu::always_inline]] inline void Follower::follow_one(Workspace& workspace, Code& code, bool taken,
                                                        std::uint64_t offset, std::uint32_t cycles,
                                                        std::uint16_t flags) {
    pop_return(workspace, offset);
    if (position_ != Position::known) return;
    Element* const out = workspace.elements.reserve();
    const auto start = static_cast<std::uint32_t>(address_);
    const Block& block = *code.block_at(start, isa_);
    const Element& range = block.range;
    out->start = start;
    out->end = range.end;
    out->count = range.count;
    out->cycles = cycles;
    Tag::store(*out, Tag::of(range) | outcome_tags_[taken] | Tag{.flags = flags}.word());
    out->offset = offset;
    if (range.reason != Reason::none) [[unlikely]]
        return give_up(workspace, *out);
    workspace.elements.extend_to(out + 1);
    if (key_.rules.return_stack || range.has(Element::exchanges)) return move_past(*out, block.target);
    address_ = block.next_address(taken);
    position_ = (taken & is_indirect(range.type)) ? Position::unknown : Position::known;
}

template <class Outcomes>
[[gnu::always_inline]] inline Block* Follower::follow_links(Block*& block, Outcomes& outcomes,
                                                            Element*& out) const {
    // The loop ends on the count, which is known long before the blocks have loaded.
    for (;; ++out) {
        const std::size_t taken = outcomes.taken();
        const std::uint64_t offset = outcomes.offset();
        std::memcpy(static_cast<void*>(out), &block->range, offsetof(Element, kind));
        Tag::store(*out, Tag::of(block->range) | outcome_tags_[taken]);
        out->offset = offset;
        outcomes.advance();
        if (outcomes.left() == 0 || block->next[taken] == nullptr) return block->next[taken];
        block = block->next[taken];
    }
}

template <class Outcomes>
[[gnu::always_inline]] inline void Follower::follow(Workspace& workspace, Code& code, Outcomes outcomes,
                                                    bool redirected) {
    while (outcomes.left() != 0) {
        if (position_ != Position::known) [[unlikely]] {
            if (position_ < Position::after_indirect) return;
            pop_return_stack(workspace, outcomes.offset());
            continue;
        }
        Element* out = workspace.elements.reserve();
        Block* block = code.block_at(masked(address_), isa_);
        Block* const next = follow_links(block, outcomes, out);
        if (outcomes.left() == 0 && redirected && !has_return_stack() && leaves_quietly(*block)) [[likely]] {
            workspace.elements.extend_to(out + 1);
        } else if (next != nullptr) {
            workspace.elements.extend_to(out + 1);
            go_to(next->range.start, next->range.isa);
        } else {
            leave_block(workspace, code, *block, out);
        }
    }
}

[[gnu::always_inline]] inline void Follower::follow_paths(Workspace& workspace, Code& code,
                                                          PacketOutcomes& outcomes, std::size_t least) {
    while (outcomes.count >= least) {
        if (position_ != Position::known) [[unlikely]] {
            outcomes.bits = outcomes.count = 0;
            return;
        }
        const std::uint64_t above = std::uint64_t{1} << std::min<std::size_t>(outcomes.count, Path::longest);
        bool is_new = false;
        Path& path =
            workspace.path(code, masked(address_), isa_,
                           static_cast<std::uint16_t>((outcomes.bits & (above - 1)) | above), is_new);
        if (is_new) [[unlikely]]
            find_path(code, path);
        if (path.length == 0) [[unlikely]] {
            follow(workspace, code, PacketOutcomes{outcomes.bits, 1, outcomes.packet_offset}, false);
            outcomes.advance();
            continue;
        }
        Element* const out = workspace.elements.reserve();
        out->start = reinterpret_cast<std::uintptr_t>(&path);
        Tag::store(*out, Tag{.kind = Path::element_kind, .source = source_}.word());
        out->offset = outcomes.packet_offset;
        workspace.elements.extend_to(out + 1);
        outcomes.bits >>= path.length;
        outcomes.count -= path.length;
        address_ = path.next_address;
        isa_ = path.next_isa;
        position_ = path.is_linked ? Position::known : Position::unknown;
    }
}

}  // namespace braid::coresight
