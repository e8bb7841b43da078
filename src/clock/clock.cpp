#include "clock/clock.hpp"

#include <braid/detail/counter.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// A static program must not pull in the dynamic loader, or its link warning, for a clock that it cannot use.
#pragma weak dlsym

namespace braid::clock {
namespace {

uint64_t common_divisor(uint64_t left, uint64_t right) {
    return right == 0 ? left : common_divisor(right, left % right);
}

/// How far this process's time namespace is ahead of the kernel.
uint64_t monotonic_offset;
uint64_t boottime_offset;

/// The file of offsets is about the namespace that children get, which `unshare` can make another.
bool shares_childrens_time() {
    struct stat own{};
    struct stat childrens{};
    return stat("/proc/self/ns/time", &own) == 0 &&
           stat("/proc/self/ns/time_for_children", &childrens) == 0 && own.st_ino == childrens.st_ino;
}

/// Each line has a clock, seconds and nanoseconds; see time_namespaces(7).
void read_namespace_offsets() {
    const int file = open("/proc/self/timens_offsets", O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    char text[128] = "";
    const ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    char* rest = text;
    const auto take_offset = [&] {
        rest += strspn(rest, "\n");
        rest += strcspn(rest, " ");
        const auto seconds = static_cast<uint64_t>(strtoll(rest, &rest, 10));
        return seconds * one_second + strtoull(rest, &rest, 10);
    };
    const uint64_t monotonic = take_offset();
    const uint64_t boottime = take_offset();
    if (size <= 0 || (monotonic | boottime) == 0 || !shares_childrens_time()) return;
    monotonic_offset = monotonic;
    boottime_offset = boottime;
}

}  // namespace

const char* source_name(const Settings& settings) {
    if (settings.kind == Kind::counter) return settings.name;
    if (settings.kind == Kind::timer) return "timer";
    return settings.kind == Kind::function ? "function" : "clock_gettime";
}

uint64_t system_time(int clock_id) {
    timespec now{};
    clock_gettime(clock_id, &now);
    const uint64_t offset = clock_id == CLOCK_REALTIME   ? 0
                            : clock_id == CLOCK_BOOTTIME ? boottime_offset
                                                         : monotonic_offset;
    return static_cast<uint64_t>(now.tv_sec) * one_second + static_cast<uint64_t>(now.tv_nsec) - offset;
}

const char* Clock::open(const Settings& settings, const char* path, Extension* extension) {
    read_namespace_offsets();
    settings_ = settings;

    settings_.name[sizeof settings_.name - 1] = '\0';
    extension_ = extension;
    if (settings_.width < 8 || settings_.width > 64 || settings_.scale == 0)
        return "its settings are damaged";
    multiplier_ = settings_.scale / common_divisor(settings_.frequency, settings_.scale);

    if (settings_.kind == Kind::counter && strcmp(settings_.name, BRAID_COUNTER_NAME) != 0) {
        return "the recorder reads another processor's counter; record with --clock clock_gettime";
    }
    if (!is_board_clock(settings_)) return nullptr;
    if (!path) return "BRAID_CLOCK_FILE was removed from the environment";
    if (settings_.kind == Kind::timer) return open_timer(path);

    const auto load = &dlsym ? reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_DEFAULT, "dlopen")) : nullptr;
    if (!load) return "a static program cannot load a clock's library";
    void* library = load(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) return "the clock's library cannot be loaded; check it with ldd";
    function_ = reinterpret_cast<uint64_t (*)()>(dlsym(library, settings_.name));
    return function_ ? nullptr : "the clock's library does not export that function";
}

const char* Clock::open_timer(const char* path) {
    const uint64_t size = settings_.width > 32 ? 8 : settings_.width > 16 ? 4 : settings_.width > 8 ? 2 : 1;
    if (settings_.offset % (size > 4 ? 4 : size) != 0)
        return "the timer's offset is not aligned to its width";
    // O_SYNC asks /dev/mem for an uncached mapping.
    const int device = ::open(path, O_RDONLY | O_SYNC | O_CLOEXEC | O_NONBLOCK);
    if (device < 0) return strerror(errno);

    struct stat status{};
    fstat(device, &status);
    const bool outside =
        S_ISREG(status.st_mode) && static_cast<uint64_t>(status.st_size) < settings_.offset + size;
    const uint64_t inside_page = settings_.offset % static_cast<uint64_t>(getpagesize());
    mapping_size_ = inside_page + size;
    void* mapping = outside ? MAP_FAILED
                            : mmap(nullptr, mapping_size_, PROT_READ, MAP_SHARED, device,
                                   static_cast<off_t>(settings_.offset - inside_page));
    const int failure = errno;
    ::close(device);
    if (mapping == MAP_FAILED)
        return outside ? "the timer's offset is past the end of the file" : strerror(failure);
    mapping_ = mapping;
    timer_ = static_cast<char*>(mapping) + inside_page;
    return nullptr;
}

void Clock::close() {
    if (mapping_) munmap(mapping_, mapping_size_);
    mapping_ = nullptr;
}

uint64_t Clock::read_board() const {
    if (function_) return function_();
    const bool swapped = settings_.swapped != 0;
    if (settings_.width <= 8) return *static_cast<const volatile uint8_t*>(timer_);
    if (settings_.width <= 16) {
        const uint16_t value = *static_cast<const volatile uint16_t*>(timer_);
        return swapped ? __builtin_bswap16(value) : value;
    }
    const auto word = [&](int index) {
        const uint32_t value =
            __atomic_load_n(static_cast<const volatile uint32_t*>(timer_) + index, __ATOMIC_ACQUIRE);
        return swapped ? __builtin_bswap32(value) : value;
    };
    if (settings_.width <= 32) return word(0);

    // A wide timer is two registers, and the lower may carry into the upper between the reads.
    const int upper = swapped == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) ? 1 : 0;
    for (;;) {
        const uint32_t high = word(upper);
        const uint32_t low = word(1 - upper);
        if (word(upper) == high) return uint64_t{high} << 32 | low;
    }
}

uint64_t Clock::read() const {
    if (settings_.kind == Kind::counter) return braid_counter_read();
    if (!is_board_clock(settings_)) return system_time(CLOCK_MONOTONIC_RAW);
    const auto upwards = [this] { return settings_.counts_down ? ~read_board() : read_board(); };
    return multiplier_ * (settings_.width == 64 ? upwards() : extension_->extend(settings_.width, upwards));
}

}  // namespace braid::clock
