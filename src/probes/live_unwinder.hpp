#pragma once

#include <memory>

#include "record/kernel/stack_unwinder.hpp"

namespace braid::probes {

/// Unwinds the stacks of this machine's processes while they run. Null if its processor is not known, and
/// after a warning if libdw is missing.
std::unique_ptr<record::StackUnwinder> make_live_unwinder();

}  // namespace braid::probes
