#pragma once

#include "output/report/findings.hpp"

namespace braid::output {

/// What the traces lack, and how to record it on the kind of machine that they are from.
std::vector<std::string> advise(const Findings& findings, const query::Selection& selection);

}  // namespace braid::output
