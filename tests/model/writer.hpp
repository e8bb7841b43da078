#pragma once

#include "history.hpp"

namespace braid::test::model {

/// Writes the programs and the recordings, as docs/recording-format.md says. Returns the recordings' paths.
std::vector<std::string> write_history(const History& history, const std::string& folder);

/// For a person who looks into a failure.
std::string describe(const History& history);

/// Of a record in a packet.
std::string event_name(const History& history, const Record& record);

}  // namespace braid::test::model
