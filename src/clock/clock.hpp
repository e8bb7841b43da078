#pragma once

#include <stddef.h>

#include "clock/extension.hpp"

namespace braid::clock {

enum class Kind : uint32_t {
    counter,   ///< the processor's own, read inline
    system,    ///< clock_gettime(CLOCK_MONOTONIC_RAW)
    timer,     ///< a memory-mapped register
    function,  ///< `uint64_t name(void)` in a shared library
};

/// Part of the pool's layout.
struct Settings {
    Kind kind = Kind::system;
    uint32_t width = 64;
    uint32_t counts_down = 0;
    uint32_t swapped = 0;     ///< the timer's byte order is not the processor's
    Aligned64 offset = 0;     ///< of the timer in its device
    Aligned64 frequency = 0;  ///< of the oscillator, in hertz; 0 if it has to be measured
    Aligned64 scale = 1;      ///< oscillator cycles in one tick
    char name[64] = "";       ///< of the processor's counter, or of the function
};

/// Keeps the conversion to nanoseconds within 64 bits.
inline constexpr uint64_t highest_frequency = 18'000'000'000;
inline constexpr uint64_t one_second = 1'000'000'000;

inline bool is_board_clock(const Settings& settings) {
    return settings.kind == Kind::timer || settings.kind == Kind::function;
}

/// What `braid info` calls the clock.
const char* source_name(const Settings& settings);

/// The processor's counter if it can be read and trusted; otherwise the system clock, and `reason` says why.
Settings choose_built_in(const char** reason);

/// Nanoseconds from clock_gettime.
/// Once a Clock has been opened, this is the kernel's own time, even inside a time namespace.
uint64_t system_time(int clock_id);

class Clock {
public:
    /// `path` is the timer's device or the function's library. Returns what went wrong, or null.
    const char* open(const Settings& settings, const char* path, Extension* extension);
    void close();
    void move_extension(Extension* extension) { extension_ = extension; }

    const Settings& settings() const { return settings_; }
    /// Safe in a signal handler.
    uint64_t read() const;
    /// Of the values that `read` returns; 0 if it has to be measured.
    uint64_t stated_frequency() const { return settings_.frequency / (settings_.scale / multiplier_); }
    /// How far `read` moves in one wrap; 0 if it never wraps.
    uint64_t wrap() const { return settings_.width < 64 ? multiplier_ << settings_.width : 0; }

private:
    const char* open_timer(const char* path);
    uint64_t read_board() const;

    Settings settings_;
    /// CTF's frequency is a whole number, so a scale that does not divide it is applied to the values.
    uint64_t multiplier_ = 1;
    Extension* extension_ = nullptr;
    uint64_t (*function_)() = nullptr;
    const volatile void* timer_ = nullptr;
    void* mapping_ = nullptr;
    size_t mapping_size_ = 0;
};

}  // namespace braid::clock
