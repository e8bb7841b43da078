#pragma once

#include "decode/capture.hpp"
#include "decode/totals.hpp"

namespace braid::decode {

/// The `summary` format.
std::string summarise(const Buffer& buffer, const coresight::Statistics& statistics, const Totals& totals);

/// Tells standard error of each kind of loss, and its remedy.
void warn_of_losses(const Buffer& buffer, const coresight::Statistics& statistics, const Totals& totals,
                    bool only_damage);

}  // namespace braid::decode
