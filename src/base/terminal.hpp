#pragma once

#include <string_view>

namespace braid {

/// Whether `descriptor` is a terminal whose user has not declined colour.
bool wants_colour(int descriptor);

/// Each writes one line to standard error, with control characters made harmless.
void print_note(std::string_view message);
void print_warning(std::string_view message);
void print_error(std::string_view message);

/// A line on standard error, which must be a terminal, that the next one or any other output replaces.
void show_status_line(std::string_view message);
void clear_status_line();
/// Erases the line for good, whatever other threads are doing. Safe in a signal handler.
void close_status_line();

}  // namespace braid
