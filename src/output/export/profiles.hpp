#pragma once

#include "execution/profile.hpp"
#include "output/export/pending_output.hpp"

/// The writers of `braid export` that sum a trace up. None commits its output.
namespace braid::output {

using ProfiledFiles = std::span<const execution::Profile::File* const>;

/// The text that AutoFDO's `create_llvm_prof` and `create_gcov` read with `--profiler=text`, in file offsets.
/// `files` is not empty.
void write_autofdo(ProfiledFiles files, PendingOutput& output);
/// The same, in distances from the first segment. Throws Error if the first file is missing.
void write_autofdo_0_19(ProfiledFiles files, PendingOutput& output);

/// An lcov tracefile. Throws Error if no file has source lines.
void write_lcov(ProfiledFiles files, PendingOutput& output);

}  // namespace braid::output
