#pragma once

#include "recording/invitation.hpp"

namespace braid::tracer {

/// Asks whether a recorder follows this process or one of its ancestors. A set-uid program only names itself.
/// Returns the pool's descriptor, or
/// -1.
int ask_for_invitation(recording::Invitation& invitation);

/// The pool that a recorder left open for its command, or -1.
int find_inherited_pool();

}  // namespace braid::tracer
