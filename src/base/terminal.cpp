#include "base/terminal.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/escape.hpp"

namespace braid {
namespace {

void print_labelled(const std::string& label, const std::string& colour, std::string_view message) {
    const bool coloured = !label.empty() && wants_colour(STDERR_FILENO);
    const std::string shown = coloured ? "\x1b[" + colour + "m" + label + "\x1b[0m" : label;
    std::fputs(("braid: " + shown + terminal_text(message) + "\n").c_str(), stderr);
}

}  // namespace

bool wants_colour(int descriptor) {
    const char* declined = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return isatty(descriptor) && !(declined && *declined) &&
           !(terminal && std::string_view(terminal) == "dumb");
}

void print_note(std::string_view message) {
    print_labelled("", "", message);
}

void print_warning(std::string_view message) {
    print_labelled("warning: ", "1;33", message);
}

void print_error(std::string_view message) {
    print_labelled("error: ", "1;31", message);
}

}  // namespace braid
