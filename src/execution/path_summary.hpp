#pragma once

#include "coresight/follower/path.hpp"
#include "execution/code_map.hpp"

namespace braid::execution {

inline void fill_run(Step& step, const coresight::Element& range) {
    step.start = range.start;
    step.end = range.end;
    step.count = range.count;
    step.type = range.type;
    step.size = range.size;
    step.set =
        range.isa <= coresight::Isa::a64 ? static_cast<InstructionSet>(range.isa) : InstructionSet::unknown;
    step.taken = range.has(coresight::Element::taken);
}

/// In T32, an IT block can make any branch conditional.
inline bool is_contradiction(const coresight::Element& range) {
    using coresight::Element;
    return !(range.flags & (Element::taken | Element::conditional)) && range.isa != coresight::Isa::t32 &&
           (is_direct(range.type) || is_indirect(range.type));
}

/// The steps of a path in one space, worked out once.
struct PathSummary {
    PathSummary(const coresight::Path& path, Space& seen_in, Detail wanted);

    /// Whether the next run can be joined to the last, if it is in `last_function`.
    static bool stays_in_function(const Step& run) {
        return !run.branches() || run.type == InstructionType::branch;
    }

    Space* space;
    Detail detail;
    bool has_contradictions = false;
    /// Under Detail::counts: its steps are to be counted, and not added.
    bool is_counted = false;
    /// Under Detail::transfers. Either is null where a run cannot be joined to its neighbour.
    const Function* first_function = nullptr;
    const Function* last_function = nullptr;
    /// How often it has run since that was last passed on.
    std::uint64_t times = 0;
    std::vector<Step> steps;
};

/// Makes `run` reach to the end of `next`.
inline void join(Step& run, const Step& next) {
    run.end = next.end;
    run.count += next.count;
    run.type = next.type;
    run.size = next.size;
    run.taken = next.taken;
}

}  // namespace braid::execution
