#pragma once

#include "formats/source.hpp"

namespace braid::recording {

/// Merges the calls of the folder's etm.data, if it has one, into the first source. Without a way to that
/// one's clock, they become another source.
void add_instruction_trace(const std::string& folder, std::vector<formats::Source>& sources,
                           formats::Context& context);

}  // namespace braid::recording
