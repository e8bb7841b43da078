#pragma once

#include "formats/capture/images.hpp"

namespace braid::capture {

/// The names of an M-profile program's handlers, by exception number; none if it has no vector table. A name
/// is empty where it cannot be told.
std::vector<std::string> read_handler_names(const Images::Program& program);

}  // namespace braid::capture
