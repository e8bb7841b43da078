#pragma once

#include "record/etm/plan.hpp"

namespace braid::record {

/// Saves the code of the kernel and its modules as they have patched it, which no file on the disk shows. It
/// writes `kcore`, `kallsyms` and `modules` to `folder`, as `perf record --kcore` does. Throws Error.
void save_kernel_code(const EtmPlan& plan, const std::string& folder);

}  // namespace braid::record
