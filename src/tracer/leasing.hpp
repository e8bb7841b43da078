#pragma once

#include "tracer/connection.hpp"

namespace braid::tracer {

enum class Renewal { leased, full, closed };

/// Readies the guard's thread for its connection, if it is new to it.
void join_recording(const LeaseGuard& guard);

/// Seals the guard's chunk and leases one that holds at least `size` bytes of events. It takes no lock and
/// makes no system call while the pool has room. If it has to wait, it notes that in the lease.
Renewal renew_lease(const LeaseGuard& guard, uint32_t size);

/// The time for the lease's next event. It is never before the last, though processors' counters may differ.
uint64_t read_clock(const LeaseGuard& guard);

/// Counts one dropped event, where even a killed process leaves it for the recorder.
void count_loss(const LeaseGuard& guard);

}  // namespace braid::tracer
