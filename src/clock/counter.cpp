// Decides whether the processor's own counter can be the clock.

#include <braid/detail/counter.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock/clock.hpp"

namespace braid::clock {
namespace {

template <size_t size>
[[maybe_unused]] size_t read_start(const char* path, char (&text)[size]) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    size_t length = 0;
    for (ssize_t got = 0; file >= 0 && (got = read(file, text + length, size - 1 - length)) > 0;) {
        length += static_cast<size_t>(got);
    }
    if (file >= 0) close(file);
    text[length] = '\0';
    return length;
}

/// The kernel stops offering a counter once it has seen it stall or differ between processors.
bool kernel_trusts_counter() {
#ifdef BRAID_COUNTER_CLOCKSOURCE
    char offered[256] = " ";
    read_start("/sys/devices/system/clocksource/clocksource0/available_clocksource",
               reinterpret_cast<char(&)[255]>(offered[1]));
    return strstr(offered, " " BRAID_COUNTER_CLOCKSOURCE " ") != nullptr;
#else
    return true;
#endif
}

uint64_t frequency_from_kernel() {
#if defined(BRAID_COUNTER_FREQUENCY_IN_CPUINFO)
    static char text[32768];
    read_start("/proc/cpuinfo", text);
    const char* line = strstr(text, "\n" BRAID_COUNTER_FREQUENCY_IN_CPUINFO);
    const char* colon = line ? strchr(line, ':') : nullptr;
    return colon ? strtoull(colon + 1, nullptr, 10) : 0;
#elif defined(BRAID_COUNTER_FREQUENCY_IN_DEVICE_TREE)
    char cells[9];
    const size_t length = read_start("/proc/device-tree/" BRAID_COUNTER_FREQUENCY_IN_DEVICE_TREE, cells);
    uint64_t frequency = 0;
    for (size_t index = 0; index < length; ++index) {
        frequency = frequency << 8 | static_cast<unsigned char>(cells[index]);
    }
    return frequency;
#else
    return 0;
#endif
}

sigjmp_buf after_trap;

/// A forbidden read raises SIGILL on Arm and RISC-V, and SIGSEGV on x86.
bool try_counter(Settings& settings) {
    struct sigaction catcher{};
    struct sigaction on_illegal{};
    struct sigaction on_fault{};
    catcher.sa_handler = [](int) { siglongjmp(after_trap, 1); };
    sigaction(SIGILL, &catcher, &on_illegal);
    sigaction(SIGSEGV, &catcher, &on_fault);
    sigset_t traps;
    sigset_t mask;
    sigemptyset(&traps);
    sigaddset(&traps, SIGILL);
    sigaddset(&traps, SIGSEGV);
    pthread_sigmask(SIG_UNBLOCK, &traps, &mask);

    volatile bool counts = false;
    if (sigsetjmp(after_trap, 0) == 0) {
        const uint64_t first = braid_counter_read();
        settings.frequency = braid_counter_frequency();
        for (int attempt = 0; attempt < 1'000'000 && !counts; ++attempt) {
            counts = braid_counter_read() > first;
        }
    }
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    sigaction(SIGILL, &on_illegal, nullptr);
    sigaction(SIGSEGV, &on_fault, nullptr);
    return counts;
}

}  // namespace

Settings choose_built_in(const char** reason) {
    Settings counter{.kind = Kind::counter, .name = BRAID_COUNTER_NAME};
    *reason = !counter.name[0]           ? "braid has no port for this processor"
              : !kernel_trusts_counter() ? "the kernel does not offer it as a clock source"
              : !try_counter(counter)    ? "reading it traps, or it does not count"
                                         : nullptr;
    if (*reason) return {.frequency = one_second};
    if (counter.frequency == 0) counter.frequency = frequency_from_kernel();
    return counter;
}

}  // namespace braid::clock
