#pragma once

#include "record/etm/plan.hpp"

namespace braid::record {

/// Traces a short loop and some system calls of the recorder's own as `plan` says, and returns whether any of
/// that reached the sink. Throws Error if the kernel refuses.
bool traces_anything(EtmPlan plan);

}  // namespace braid::record
