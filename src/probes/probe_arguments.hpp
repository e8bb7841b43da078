#pragma once

#include "probes/probe_plan.hpp"
#include "probes/usdt.hpp"

// Where the arguments of functions and USDT probes lie. One that cannot be read is left out, with a warning.

namespace braid::probes {

/// Sets the fields of `place`, and gives its entry. Throws Error if there is none.
PlacedSite place_entry(const ProbeRequest& request, const FunctionBody& body, Place& place,
                       std::vector<std::string>& warnings);

/// Sets the fields of `place`, and gives a site for each of `found`. Throws UsageError.
std::vector<PlacedSite> place_usdt(const ProbeRequest& request, const std::vector<UsdtSite>& found,
                                   Place& place, std::vector<std::string>& warnings);

}  // namespace braid::probes
