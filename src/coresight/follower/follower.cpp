#include "coresight/follower/follower.hpp"

#include "coresight/access.hpp"

namespace braid::coresight {

Follower::Follower(const Source& source, BlockRules rules)
    : source_(*source.id),
      outcome_tags_{Tag{.source = source_}.word(), Tag{.source = source_, .flags = Element::taken}.word()},
      key_(source.memory, {}, source_, rules) {}

void Follower::clear_return_stack() {
    return_stack_.clear();
    if (position_ >= Position::after_indirect) position_ = Position::unknown;
}

void Follower::enter(Workspace& workspace, const Context& context, const Element& element) {
    if (context != context_) {
        key_ = Code::Key(key_.memory, context, source_, key_.rules);
        context_ = context;
    }
    Element& added =
        emit(workspace, {.cycles = element.cycles, .flags = element.flags, .offset = element.offset});
    added.kind = ElementKind::context;
    added.isa = isa_;
    coresight::set_context(added, context);
    let_memory_change(workspace);
}

void Follower::let_memory_change(Workspace& workspace) const {
    if (key_.memory != nullptr && MemoryAccess::reader(*key_.memory)) workspace.elements.flush();
    workspace.trim_block_cache();
}

/// `range` is the block's, stamped but not yet added.
void Follower::leave_block(Workspace& workspace, Code& code, Block& block, Element* range) {
    if (range->reason != Reason::none) {
        workspace.elements.extend_to(range);
        isa_ = range->isa;  // A link may have led into the other instruction set
        give_up(workspace, *range);
        return;
    }
    workspace.elements.extend_to(range + 1);
    const bool taken = range->has(Element::taken);
    move_past(*range, block.target);
    if (position_ == Position::known) {
        // A link must lead where a look-up would.
        address_ = masked(address_);
        const bool pushes = taken && key_.rules.return_stack && is_call(range->type);
        if (!pushes) block.next[taken] = code.block_at(address_, isa_);
    } else if (range->type == InstructionType::exception_return && reports_exception_returns_ &&
               isa_ == Isa::a64) {
        emit(workspace, {.kind = ElementKind::exception_return, .offset = range->offset});
    }
}

void Follower::find_path(Code& code, Path& path) const {
    Follower walker = *this;
    for (; path.outcomes >> path.length != 1 && walker.knows_address(); ++path.length) {
        const Block* block = code.block_at(walker.masked(walker.address_), walker.isa_);
        if (!leaves_quietly(*block)) break;
        path.blocks[path.length] = block;
        walker.move_past(path.range(path.length), block->target);
    }
    path.is_linked = walker.knows_address();
    path.next_address = path.is_linked ? walker.masked(walker.address_) : walker.address_;
    path.next_isa = walker.isa_;
}

void Follower::pop_return_stack(Workspace& workspace, std::uint64_t offset) {
    // An indirect call's target was matched before its own return address was pushed.
    const auto own = position_ == Position::after_indirect_call ? return_stack_.pop() : std::nullopt;
    const auto entry = return_stack_.pop();
    if (own) return_stack_.push(*own);
    position_ = Position::unknown;
    if (entry) go_to(entry->address, entry->thumb ? Isa::t32 : context_.is_64_bit ? Isa::a64 : Isa::a32);
    if (entry && !entry->stale) return;
    emit(workspace, {.start = address_,
                     .kind = ElementKind::problem,
                     .reason = entry ? Reason::stale_return_stack : Reason::empty_return_stack,
                     .offset = offset});
}

void Follower::give_up(Workspace& workspace, Element range) {
    const Reason reason = range.reason;
    return_stack_.mark_stale();
    if (reason != Reason::missing_memory) {
        lose_track();
        emit(workspace,
             {.start = range.start, .kind = ElementKind::problem, .reason = reason, .offset = range.offset});
        return;
    }
    // Cycles that went to no instruction stay with the gap.
    Element gap = {.start = range.end,
                   .count = Space::of(context_),
                   .kind = ElementKind::missing_memory,
                   .reason = reason,
                   .offset = range.offset};
    gap.cycles = range.cycles;
    gap.flags = range.flags & Element::has_cycles;
    if (range.count != 0) {
        range.reason = Reason::none;
        range.cycles = 0;
        range.flags = (range.flags & ~Element::has_cycles) | Element::taken;
        emit(workspace, range);
    }
    address_ = range.end;
    position_ = Position::in_missing_memory;
    emit(workspace, gap);
}

void Follower::run_to(Workspace& workspace, std::uint64_t end, std::uint64_t offset) {
    if ((!knows_address() && address_ == 0) || masked(address_) >= masked(end)) return;
    Element range = code(workspace).walk_to(masked(address_), isa_, masked(end)).range;
    range.flags |= Element::taken;
    range.offset = offset;
    if (position_ == Position::unknown) {
        range.kind = ElementKind::problem;
        if (range.reason != Reason::none) range.count = 0;
        range.reason = Reason::untold_target;
    } else if (range.reason != Reason::none) {
        return give_up(workspace, range);
    }
    emit(workspace, range);
    address_ = range.end;
}

void Follower::run_through(Workspace& workspace, std::uint64_t last, std::uint64_t offset) {
    last = masked(last);
    Code& visible = code(workspace);
    Block block = visible.walk_straight(last, isa_, 1);
    if (block.range.reason == Reason::none && position_ == Position::known && masked(address_) < last) {
        Element whole = visible.walk_to(masked(address_), isa_, block.range.end).range;
        whole.offset = offset;
        if (whole.reason == Reason::none) {
            block.range = whole;
        } else {
            give_up(workspace, whole);
        }
    }
    block.range.flags |= Element::taken;
    block.range.offset = offset;
    if (block.range.reason != Reason::none) return give_up(workspace, block.range);
    emit(workspace, block.range);
    move_past(block.range, block.target);
}

void Follower::run_untraced(Workspace& workspace, std::uint32_t count, std::uint64_t next,
                            std::uint64_t offset) {
    if (position_ == Position::known && count != 0) {
        // The path is certain after all if no branch lies before the last instruction.
        Element range = code(workspace).walk_straight(masked(address_), isa_, count).range;
        const bool arrives = range.end == next || is_direct(range.type) || is_indirect(range.type);
        if (range.reason == Reason::none && range.count == count && arrives) {
            range.flags |= Element::taken;
            range.offset = offset;
            emit(workspace, range);
            return;
        }
    }
    emit(workspace, {.start = address_,
                     .end = next,
                     .count = count,
                     .kind = ElementKind::unknown_path,
                     .isa = isa_,
                     .offset = offset});
}

}  // namespace braid::coresight
