#pragma once

#include <functional>

#include "timeline/value.hpp"

namespace braid::timeline {

/// What a format asks for next. A `*` width or precision asks for a plain 'd'.
struct Conversion {
    char letter = 0;
    /// "", "hh", "l", "ll", "z" and so on.
    std::string_view length;
    /// In the kernel's dialect, the letters and digits after `%p`.
    std::string_view extension;
    /// In a mark's dialect, the N of `%N$d`; otherwise 0.
    unsigned position = 0;
    /// It has the flag `#`.
    bool is_alternate = false;
};

/// That of marks has positions, and asks for the text of a `%m`.
enum class PrintfDialect { c, kernel, mark };

/// Appends what printf would print, trusting neither the format nor the arguments. A conversion with no
/// argument (an absent value) stays as written, one of the wrong kind prints the value in its own way,
/// `%n` writes nothing, and widths are limited. An integer has the width of its type.
void format_printf(std::string& out, std::string_view format,
                   const std::function<Value(const Conversion&)>& next_argument,
                   PrintfDialect dialect = PrintfDialect::c);

}  // namespace braid::timeline
