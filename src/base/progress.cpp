#include "base/progress.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <thread>

#include "base/interruption.hpp"
#include "base/quantity.hpp"
#include "base/terminal.hpp"

namespace braid {
namespace {

std::atomic<std::size_t> work_done = 0;

bool output_may_be_seen() {
    struct stat status{};
    return isatty(STDOUT_FILENO) || fstat(STDOUT_FILENO, &status) != 0 || S_ISFIFO(status.st_mode) ||
           S_ISSOCK(status.st_mode);
}

}  // namespace

/// A thread, so that the line also appears while a large file is being opened.
class Progress::Ticker {
public:
    explicit Ticker(const char* unit) : thread_([this, unit] { run(unit); }) {}
    ~Ticker() {
        {
            const std::lock_guard lock(mutex_);
            stopped_ = true;
        }
        stop_.notify_one();
        thread_.join();
        clear_status_line();
    }

private:
    void run(const char* unit) {
        using namespace std::chrono;
        const auto start = steady_clock::now();
        std::unique_lock lock(mutex_);
        for (auto wait = 500ms; !stop_.wait_for(lock, wait, [&] { return stopped_; }); wait = 200ms) {
            const pid_t foreground = tcgetpgrp(STDERR_FILENO);
            if (foreground > 0 && foreground != getpgrp()) continue;
            const std::size_t done = work_done;
            show_status_line((done == 0 ? "reading" : "read " + format_count(done) + " " + unit) + ", " +
                             std::to_string(duration_cast<seconds>(steady_clock::now() - start).count()) +
                             " s");
        }
    }

    std::mutex mutex_;
    std::condition_variable stop_;
    bool stopped_ = false;
    std::thread thread_;
};

Progress::Progress(const char* unit, bool streams_output) {
    catch_interruptions();
    work_done = 0;
    const char* terminal = std::getenv("TERM");
    if (isatty(STDERR_FILENO) && !(terminal && std::string_view(terminal) == "dumb") &&
        !(streams_output && output_may_be_seen())) {
        ticker_ = std::make_unique<Ticker>(unit);
    }
}

Progress::~Progress() = default;

void Progress::advance(std::uint64_t count) {
    work_done.fetch_add(static_cast<std::size_t>(count), std::memory_order_relaxed);
}

}  // namespace braid
