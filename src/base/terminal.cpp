#include "base/terminal.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

#include "base/escape.hpp"

namespace braid {
namespace {

std::atomic<int> has_status_line = 0;

void print_labelled(const std::string& label, const std::string& colour, std::string_view message) {
    const bool coloured = !label.empty() && wants_colour(STDERR_FILENO);
    const std::string shown = coloured ? "\x1b[" + colour + "m" + label + "\x1b[0m" : label;
    clear_status_line();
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

void show_status_line(std::string_view message) {
    std::fputs(("\rbraid: " + std::string(message) + "\x1b[K").c_str(), stderr);
    has_status_line = 1;
}

void clear_status_line() {
    constexpr std::string_view erase = "\r\x1b[K";
    if (has_status_line.exchange(0) == 0) return;
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, erase.data(), erase.size());
}

}  // namespace braid
