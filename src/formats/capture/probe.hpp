#pragma once

#include <braid/coresight/decoder.hpp>

#include "formats/capture/input.hpp"

namespace braid::capture {

/// Finds how a bare capture is framed, unless `framing` says, and which of `configs` each trace ID speaks, by
/// parsing its start in every way and keeping the one that meets the fewest bad packets.
/// IDs that the start does not settle go to a source without an ID.
/// With `may_vary`, ETMCR or TRCIDR2 is changed where that turns a source full of faults into a flawless one.
coresight::Layout probe(Input& input, std::optional<coresight::Framing> framing,
                        const std::vector<coresight::Config>& configs, bool may_vary);

}  // namespace braid::capture
