#pragma once

#include "decode/totals.hpp"
#include "formats/capture/capture.hpp"

namespace braid::decode {

/// The `summary` format.
std::string summarise(const capture::Buffer& buffer, const coresight::Statistics& statistics,
                      const Totals& totals);

/// Tells standard error of each kind of loss, and its remedy.
void warn_of_losses(const capture::Buffer& buffer, const coresight::Statistics& statistics,
                    const Totals& totals, bool only_damage);

}  // namespace braid::decode
