#pragma once

#include "recording/invitation.hpp"

namespace braid::tracer {

/// Asks whether a recorder follows this process or one of its ancestors. Returns the pool's descriptor, or
/// -1. A set-uid program only names itself. Unless one `is_expected`, only the recorders that show in
/// /dev/shm are asked.
int ask_for_invitation(recording::Invitation& invitation, bool is_expected);

/// True even if it is stopped. False says nothing, since its sockets may be out of reach.
bool recorder_listens(const char* pool_path, uint32_t root);

/// The pool that a recorder left open for its command, or -1.
int find_inherited_pool();

}  // namespace braid::tracer
