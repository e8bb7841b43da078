#include "base/terminal.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <termios.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "base/interruption.hpp"

namespace braid {
namespace {

[[noreturn]] void interrupt_while_drawing(bool the_drawing_thread) {
    catch_interruptions();
    std::atomic<bool> has_drawn = false;
    std::thread drawing([&] {
        for (;; has_drawn = true) {
            show_status_line("working");
        }
    });
    while (!has_drawn) {
        std::this_thread::yield();
    }
    // NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread): ending the process is what is tested
    pthread_kill(the_drawing_thread ? drawing.native_handle() : pthread_self(), SIGTERM);
    for (;;) {
        pause();
    }
}

TEST(StatusLine, IsErasedWheneverASignalArrives) {
    for (int round = 0; round < 12; ++round) {
        ASSERT_EXIT(interrupt_while_drawing(round % 2), testing::KilledBySignal(SIGTERM), "\r\x1b\\[K$");
    }
}

[[noreturn]] void interrupt_on_a_stopped_terminal(bool draws) {
    const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    unlockpt(terminal);
    dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY), STDERR_FILENO);
    catch_interruptions();
    if (draws) show_status_line("working");
    tcflow(STDERR_FILENO, TCOOFF);
    std::thread writing([=] { draws ? show_status_line("working") : print_warning("unseen"); });
    // Either order must end the process, but the write should usually come first.
    usleep(50'000);
    alarm(60);
    kill(getpid(), SIGTERM);
    for (;;) {
        pause();
    }
}

TEST(StatusLine, AStoppedTerminalDoesNotHoldUpASignal) {
    for (const bool draws : {false, true}) {
        EXPECT_EXIT(interrupt_on_a_stopped_terminal(draws), testing::KilledBySignal(SIGTERM), "");
    }
}

}  // namespace
}  // namespace braid
