#pragma once

#include "query/traces.hpp"

namespace braid::output {

/// Reads the traces, and gives the text or the JSON of `braid info`.
std::string describe(query::Traces& traces, bool as_json);

}  // namespace braid::output
