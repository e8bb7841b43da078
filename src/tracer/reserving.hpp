#pragma once

#include "tracer/leasing.hpp"

namespace braid::tracer {

/// Writes an event's header to the guard's chunk, after any of the tracer's own events that are due. `size`
/// includes the header. Unless it returns `leased`, the event is dropped.
Renewal start_event(const LeaseGuard& guard, unsigned id, uint32_t size);

}  // namespace braid::tracer
