#pragma once

#include "base/bytes.hpp"
#include "execution/step.hpp"

namespace braid::execution {

/// Whether one of these instructions gives a stack pointer a value from elsewhere, as every switch of tasks
/// must. So do `alloca` and `longjmp`, but not the usual ways to leave a frame.
bool loads_stack_pointer(Bytes code, InstructionSet set);

}  // namespace braid::execution
