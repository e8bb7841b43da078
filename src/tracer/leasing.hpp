#pragma once

#include "tracer/connection.hpp"

namespace braid::tracer {

enum class Renewal { leased, full, closed };

/// Seals the visit's chunk and leases one that holds at least `size` bytes of events. It takes no lock and
/// makes no system call while the pool has room.
Renewal renew_lease(const Visit& visit, uint32_t size);

/// Counts one dropped event, where even a killed process leaves it for the recorder.
void count_loss(const Visit& visit);

}  // namespace braid::tracer
