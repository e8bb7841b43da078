#pragma once

#include <string_view>

namespace braid {

/// Whether `descriptor` is a terminal whose user has not declined colour.
bool wants_colour(int descriptor);

/// Each writes one line to standard error, with control characters made harmless.
void print_note(std::string_view message);
void print_warning(std::string_view message);
void print_error(std::string_view message);

}  // namespace braid
