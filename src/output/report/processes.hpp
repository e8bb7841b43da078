#pragma once

#include "output/report/findings.hpp"
#include "text/json.hpp"

namespace braid::output {

/// The tree of processes as text.
struct ProcessTable {
    /// The first has the titles. Empty unless there are several processes.
    std::vector<std::vector<std::string>> rows;
    /// How many have no row of their own.
    std::size_t left_out = 0;
    /// Sentences about those that held the others up.
    std::vector<std::string> hold_ups;
};

/// It has a few times `top` rows at most.
ProcessTable tabulate_processes(const Findings& findings, std::size_t top);

/// Writes the member `processes`.
void add_processes(Json& json, const Findings& findings);

}  // namespace braid::output
