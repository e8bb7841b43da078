#pragma once

#include "formats/capture/capture.hpp"
#include "output/listing/totals.hpp"

namespace braid::listing {

/// The `summary` format.
std::string summarise(const capture::Buffer& buffer, const coresight::Statistics& statistics,
                      const Totals& totals);

/// Tells standard error of each kind of loss, and its remedy.
void warn_of_losses(const capture::Buffer& buffer, const coresight::Statistics& statistics,
                    const Totals& totals, bool only_damage);

}  // namespace braid::listing
