#pragma once

#include "view/session.hpp"

namespace braid::view {

/// Serves `session` on loopback, behind a new token, and tells `on_listening` the address. Port 0 is any that
/// is free. It ends only by throwing Error.
[[noreturn]] void serve(Session& session, int port,
                        const std::function<void(const std::string& url)>& on_listening);

}  // namespace braid::view
