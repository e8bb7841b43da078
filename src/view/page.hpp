#pragma once

#include <optional>

#include "view/http.hpp"

namespace braid::view {

/// One of the files that web/ was built into. The empty path is the page.
std::optional<Response> page_file(std::string_view path);

}  // namespace braid::view
