#include "execution/path_summary.hpp"

namespace braid::execution {

PathSummary::PathSummary(const coresight::Path& path, Space& seen_in, Detail wanted)
    : space(&seen_in), detail(wanted) {
    const auto lock = space->code_map().lock();
    Region region = space->region_at(path.address);
    is_counted = detail == Detail::counts && path.length > 2;
    for (unsigned index = 0; index < path.length; ++index) {
        const coresight::Element range = path.range(index);
        has_contradictions |= is_contradiction(range);
        if (!region.holds(range.start)) {
            region = space->region_at(range.start);
            is_counted = false;
        }
        Step run;
        fill_run(run, range);
        const Function* function =
            detail == Detail::transfers ? &region.module->function_at(run.start - region.bias) : nullptr;
        // A call stack looks at each run in a stub.
        if (function && function->is_stub) function = nullptr;
        if (index == 0) first_function = function;
        if (function && function == last_function) {
            join(steps.back(), run);
        } else {
            steps.push_back(run);
        }
        last_function = stays_in_function(run) ? function : nullptr;
    }
}

}  // namespace braid::execution
