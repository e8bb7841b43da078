#include "base/terminal.hpp"

#include <gtest/gtest.h>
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
    pthread_kill(the_drawing_thread ? drawing.native_handle() : pthread_self(), SIGTERM);
    for (;;) {
        pause();
    }
}

TEST(StatusLine, IsErasedWheneverASignalArrives) {
    for (int round = 0; round < 40; ++round) {
        ASSERT_EXIT(interrupt_while_drawing(round % 2), testing::KilledBySignal(SIGTERM), "\r\x1b\\[K$");
    }
}

}  // namespace
}  // namespace braid
