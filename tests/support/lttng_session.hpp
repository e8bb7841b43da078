#pragma once

#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::test {

/// Records `command` to `folder`/lttng, with a session daemon of its own that never runs as root. The output
/// has lttng's messages around the command's.
Outcome record_with_lttng(const TemporaryFolder& folder, const std::string& events, Command command,
                          const std::string& subbuffer_size = "256k");

}  // namespace braid::test
