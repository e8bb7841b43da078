#pragma once

#include "tracer/connection.hpp"

namespace braid::tracer {

enum class Renewal { leased, full, closed };

/// Seals the guard's chunk and leases one that holds at least `size` bytes of events. It takes no lock and
/// makes no system call while the pool has room.
Renewal renew_lease(const LeaseGuard& guard, uint32_t size);

/// Counts one dropped event, where even a killed process leaves it for the recorder.
void count_loss(const LeaseGuard& guard);

}  // namespace braid::tracer
