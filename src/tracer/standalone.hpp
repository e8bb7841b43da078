#pragma once

#include "tracer/connection.hpp"

// Recording without a recorder, into the folder BRAID_OUTPUT. The processes share a pool in that folder, and
// whichever needs room drains it. The last to leave finishes the recording. Root may give up its rights or
// its view of the folder, so there the first process also starts a deputy, which drains for those that
// cannot.

namespace braid::tracer {

bool wants_standalone();

/// Maps the folder's pool, making it if this process is the first. Returns what went wrong, or null.
const char* join_standalone(Connection& connection);

enum class Urgency {
    none,  ///< drain if nobody has for a second
    soon,  ///< drain unless another process is
    now,
};

bool is_due_to_drain(Urgency urgency);
/// Returns whether this process is able to drain.
bool drain_standalone(const Connection& connection, Urgency urgency);

/// Needs the process lock.
void leave_standalone();

}  // namespace braid::tracer
