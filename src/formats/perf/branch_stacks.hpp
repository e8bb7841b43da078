#pragma once

#include "formats/perf/order.hpp"
#include "formats/source.hpp"

namespace braid::perf {

/// Null if no event of the file has PERF_SAMPLE_BRANCH_STACK. Nothing is read until they are asked for.
std::shared_ptr<execution::BranchStacks> open_branch_stacks(const std::shared_ptr<const Header>& header,
                                                            const Survey& survey, formats::Context& context);

}  // namespace braid::perf
