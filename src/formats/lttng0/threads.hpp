#pragma once

#include "formats/source.hpp"

namespace braid::lttng0 {

/// Events do not say which thread ran. This gives each the one that the scheduler's markers last put on its
/// CPU, with the process and name that the state dump, forks and execs gave it.
std::unique_ptr<timeline::Stream> follow_threads(std::unique_ptr<timeline::Stream> events,
                                                 timeline::Catalog& catalog);

}  // namespace braid::lttng0
