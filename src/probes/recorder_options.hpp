#pragma once

#include "record/options.hpp"

namespace braid::probes {

/// The recorder's default options, with all that needs symbols plugged in. `braid-record` goes without.
record::Options recorder_options();

}  // namespace braid::probes
