#pragma once

#include <errno.h>
#include <stddef.h>
#include <unistd.h>

#include "clock/shared_word.hpp"

// What the tracer and the drain need of Linux. All of it is safe in a signal handler.

namespace braid::recording {

inline constexpr size_t longest_path = 1024;
/// Leaves room for the names inside a recording.
inline constexpr size_t longest_folder = longest_path - 64;
inline constexpr uint64_t millisecond = 1'000'000;

template <typename Number>
constexpr Number smaller(Number left, Number right) {
    return right < left ? right : left;
}

template <typename Number>
constexpr Number larger(Number left, Number right) {
    return left < right ? right : left;
}

/// An open file. The tracer keeps none between calls, because programs close descriptors that are not theirs.
class File {
public:
    File(const char* path, int flags);
    explicit File(int number) : number_(number) {}
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    int get() const { return number_; }
    explicit operator bool() const { return number_ >= 0; }

private:
    int number_;
};

/// Occupies any of descriptors 0 to 2 that the program has closed. A file of ours would otherwise take the
/// number, and with it whatever another thread prints.
class StandardDescriptors {
public:
    StandardDescriptors();
    StandardDescriptors(const StandardDescriptors&) = delete;
    StandardDescriptors& operator=(const StandardDescriptors&) = delete;
    ~StandardDescriptors();

private:
    bool occupied_[3] = {};
};

struct Path {
    __attribute__((format(printf, 2, 3))) explicit Path(const char* format, ...);
    operator const char*() const { return text; }

    char text[longest_path + 64];
};

/// Zero if it cannot be told.
uint64_t size_of_file(int file);

/// Whether RLIMIT_FSIZE allows a file of this size. Exceeding it raises a signal that would kill a program.
bool fits_file_limit(uint64_t size);

/// Writes two pieces at an offset. On failure the file is cut back to that offset, and errno is set.
bool write_whole(int file, uint64_t offset, const void* first, size_t first_size,
                 const void* second = nullptr, size_t second_size = 0);

/// Locks on one byte of a file. They belong to the open file, which a mapping keeps open, and end with the
/// process however it ends.
enum class LockMode { shared, exclusive, none };
bool lock_byte(int file, int byte, LockMode mode, bool wait);
bool byte_is_locked(int file, int byte);

/// Sleeps while `word` holds `value`, for at most `nanoseconds`.
void wait_for_change(SharedWord& word, uint32_t value, uint64_t nanoseconds);
void wake_all(SharedWord& word);

bool on_signal_stack();

uint64_t steady_time();
uint32_t thread_id();
bool thread_exists(uint32_t id);

/// Identifies this process's PID namespace; 0 without /proc.
uint32_t pid_namespace();

/// Maps a file for reading and writing, outside the limit on locked memory even after mlockall. Null on
/// failure.
void* map_unlocked(int file, uint64_t offset, size_t size, int flags);

/// Zeroed private memory, or null.
void* allocate_pages(size_t size);

/// Writes one line to standard error. It is used only when events are wanted and cannot be recorded.
void report_problem(const char* subject, const char* problem);

}  // namespace braid::recording
