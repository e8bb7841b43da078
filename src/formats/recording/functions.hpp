#pragma once

#include "formats/source.hpp"

namespace braid::recording {

/// Gives the events of `-finstrument-functions` a field `function`, from the mappings that come before them
/// in `stream`. The classes of `stream` are those in the catalog from `first_class` on.
std::unique_ptr<timeline::Stream> name_functions(std::unique_ptr<timeline::Stream> stream,
                                                 std::size_t first_class, const std::string& hostname,
                                                 formats::Context& context);

}  // namespace braid::recording
