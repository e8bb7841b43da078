#pragma once

#include <algorithm>

#include "output/report/findings.hpp"
#include "process/call_chains.hpp"

namespace braid::output {

/// How many of a profile's stacks lack their outer callers.
inline std::uint64_t count_cut_stacks(const Findings::Profile& profile) {
    const auto mark = std::ranges::find(profile.functions, process::cut_frame_name, &analysis::Name::text);
    return mark == profile.functions.end() ? 0 : profile.of(**mark).outermost;
}

}  // namespace braid::output
