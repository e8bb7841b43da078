#pragma once

#include "support/process.hpp"

// Traces that several rows read. Each is made once.

namespace braid::bench {

const std::string& recording_of(const test::Command& program, const test::Command& options = {});

/// `arguments` are those of emit-work.
const std::string& work_recording(const test::Command& arguments);

/// From four threads: a scope with a field, a scope inside it, and an event inside that.
const std::string& spans_recording(std::uint64_t events);

/// The calls that `work_recording` has with these arguments, recorded by uftrace.
const std::string& uftrace_recording(const test::Command& arguments);

/// About a million samples with their stacks, recorded by perf.
const std::string& sampled_perf_data();

/// Of `braid ARGUMENTS TRACE`.
double braid_milliseconds(const test::Command& arguments, const std::string& trace);

}  // namespace braid::bench
