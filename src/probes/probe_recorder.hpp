#pragma once

#include "record/kernel/probe_events.hpp"
#include "record/options.hpp"

namespace braid::probes {

/// Finds what `--probe` names and defines the probes, which do nothing until their events are opened.
/// `program` is the path of the command, if there is one. Throws an error that names the fix.
std::unique_ptr<record::ProbeEvents> make_probes(const record::Options& options, const std::string& program);

}  // namespace braid::probes
