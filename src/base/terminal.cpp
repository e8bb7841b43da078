#include "base/terminal.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "base/escape.hpp"

namespace braid {
namespace {

/// This lock orders threads. A signal handler cannot wait for it, and reads the flags instead.
std::mutex status_mutex;
/// Set from before the line is drawn until after it is erased.
std::atomic<int> has_status_line = 0;
std::atomic<int> is_drawing = 0;
std::atomic<int> is_closed = 0;

constexpr std::string_view erase_line = "\r\x1b[K";

void write_status(std::string_view text) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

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
    const std::string line = "\rbraid: " + std::string(message) + "\x1b[K";
    const std::lock_guard lock(status_mutex);
    is_drawing = 1;
    if (is_closed == 0) {
        has_status_line = 1;
        write_status(line);
    }
    is_drawing = 0;
}

void clear_status_line() {
    if (has_status_line == 0) return;
    const std::lock_guard lock(status_mutex);
    write_status(erase_line);
    has_status_line = 0;
}

void close_status_line() {
    // The waits have an end, because the signal may have interrupted the drawing, or Ctrl-S the terminal.
    constexpr int most_milliseconds = 200;
    is_closed = 1;
    for (int waited = 0; is_drawing != 0 && waited < most_milliseconds; ++waited) {
        poll(nullptr, 0, 1);
    }
    pollfd terminal = {STDERR_FILENO, POLLOUT, 0};
    if (has_status_line != 0 && poll(&terminal, 1, most_milliseconds) > 0) write_status(erase_line);
}

}  // namespace braid
