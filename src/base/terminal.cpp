#include "base/terminal.hpp"

#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "base/escape.hpp"

namespace braid {
namespace {

/// Set from before the line is drawn until after it is erased.
std::atomic<int> has_status_line = 0;
std::atomic_flag is_locked = ATOMIC_FLAG_INIT;
std::atomic<int> is_closed = 0;

/// The right to draw or erase the status line. Its holder takes no signals, so a handler may wait for it.
class StatusLock {
public:
    StatusLock() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &mask_);
        while (is_locked.test_and_set()) {
            poll(nullptr, 0, 1);
        }
    }
    StatusLock(const StatusLock&) = delete;
    StatusLock& operator=(const StatusLock&) = delete;
    ~StatusLock() {
        is_locked.clear();
        pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
    }

private:
    sigset_t mask_{};
};

void write_status(std::string_view text) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

void erase(const StatusLock& /*held*/) {
    if (has_status_line != 0) write_status("\r\x1b[K");
    has_status_line = 0;
}

void print_labelled(const std::string& label, const std::string& colour, std::string_view message) {
    const bool coloured = !label.empty() && wants_colour(STDERR_FILENO);
    const std::string shown = coloured ? "\x1b[" + colour + "m" + label + "\x1b[0m" : label;
    // Only a terminal has the line, and a wait for a pipe must not hold up Ctrl-C.
    std::optional<StatusLock> lock;
    if (isatty(STDERR_FILENO)) erase(lock.emplace());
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
    const StatusLock lock;
    if (is_closed != 0) return;
    has_status_line = 1;
    write_status(line);
}

void clear_status_line() {
    if (has_status_line != 0) erase(StatusLock());
}

void close_status_line() {
    is_closed = 1;
    erase(StatusLock());
}

}  // namespace braid
