#include "recording/system.hpp"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#include "clock/clock.hpp"

namespace braid::recording {
namespace {

// From <linux/futex.h>, which a musl toolchain may lack.
constexpr int futex_wait = 0;
constexpr int futex_wake = 1;

struct flock one_byte(int byte, short type) {
    struct flock range{};
    range.l_type = type;
    range.l_whence = SEEK_SET;
    range.l_start = byte;
    range.l_len = 1;
    return range;
}

}  // namespace

File::File(const char* path, int flags) : number_(open(path, flags | O_CLOEXEC, 0600)) {}

File::~File() {
    const int saved = errno;
    if (number_ >= 0) close(number_);
    errno = saved;
}

StandardDescriptors::StandardDescriptors() {
    int number = open("/", O_PATH | O_CLOEXEC);
    for (; number >= 0 && number <= STDERR_FILENO; number = open("/", O_PATH | O_CLOEXEC)) {
        occupied_[number] = true;
    }
    if (number >= 0) close(number);
}

StandardDescriptors::~StandardDescriptors() {
    const int saved = errno;
    for (int number = 0; number <= STDERR_FILENO; ++number) {
        // The program may have put its own file there meanwhile.
        if (occupied_[number] && (fcntl(number, F_GETFL) & O_PATH)) close(number);
    }
    errno = saved;
}

Path::Path(const char* format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
}

uint64_t size_of_file(int file) {
    struct stat status{};
    return fstat(file, &status) == 0 ? static_cast<uint64_t>(status.st_size) : 0;
}

bool fits_file_limit(uint64_t size) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY || size <= limit.rlim_cur;
}

bool write_whole(int file, uint64_t offset, const void* first, size_t first_size, const void* second,
                 size_t second_size) {
    iovec pieces[] = {{const_cast<void*>(first), first_size}, {const_cast<void*>(second), second_size}};
    const uint64_t end = offset + first_size + second_size;
    errno = EFBIG;
    for (uint64_t place = offset; fits_file_limit(end);) {
        const ssize_t written =
            place == end ? 0 : pwritev(file, pieces, second ? 2 : 1, static_cast<off_t>(place));
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) break;
        place += static_cast<size_t>(written);
        if (place == end) return true;
        auto left = static_cast<size_t>(written);
        for (iovec& piece : pieces) {
            const size_t done = smaller(left, piece.iov_len);
            if (done) piece = {static_cast<char*>(piece.iov_base) + done, piece.iov_len - done};
            left -= done;
        }
    }
    const int failure = errno;
    if (ftruncate(file, static_cast<off_t>(offset)) == 0) errno = failure;
    return false;
}

bool lock_byte(int file, int byte, LockMode mode, bool wait) {
    struct flock range = one_byte(byte, mode == LockMode::shared      ? F_RDLCK
                                        : mode == LockMode::exclusive ? F_WRLCK
                                                                      : F_UNLCK);
    while (fcntl(file, wait ? F_OFD_SETLKW : F_OFD_SETLK, &range) != 0) {
        if (errno != EINTR) return false;
    }
    return true;
}

bool byte_is_locked(int file, int byte) {
    struct flock range = one_byte(byte, F_WRLCK);
    return fcntl(file, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

void wait_for_change(SharedWord& word, uint32_t value, uint64_t nanoseconds) {
    // This system call takes two longs, whatever the C library's time_t is.
    const long limit[] = {static_cast<long>(nanoseconds / clock::one_second),
                          static_cast<long>(nanoseconds % clock::one_second)};
    syscall(SYS_futex, &word, futex_wait, value, limit, nullptr, 0);
}

void wake_all(SharedWord& word) {
    syscall(SYS_futex, &word, futex_wake, INT_MAX, nullptr, nullptr, 0);
}

bool on_signal_stack() {
    stack_t stack{};
    return sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_ONSTACK);
}

uint64_t steady_time() {
    return clock::system_time(CLOCK_MONOTONIC);
}

uint32_t thread_id() {
    return static_cast<uint32_t>(syscall(SYS_gettid));
}

bool thread_exists(uint32_t id) {
    return id != 0 && (syscall(SYS_tkill, id, 0) == 0 || errno != ESRCH);
}

uint32_t pid_namespace() {
    struct stat status{};
    return stat("/proc/self/ns/pid", &status) == 0 ? static_cast<uint32_t>(status.st_ino) : 0;
}

void* map_unlocked(int file, uint64_t offset, size_t size, int flags) {
    const auto map = [&](size_t length) {
        return mmap(nullptr, length, PROT_READ | PROT_WRITE, flags, file, static_cast<off_t>(offset));
    };
    // A mapping that is unlocked first stays so as it grows.
    const auto page = static_cast<size_t>(getpagesize());
    void* first = map(page);
    if (first == MAP_FAILED) return nullptr;
    syscall(SYS_munlock, first, page);
    void* whole = mremap(first, page, size, MREMAP_MAYMOVE);
    if (whole != MAP_FAILED) return whole;
    munmap(first, page);
    whole = map(size);
    return whole == MAP_FAILED ? nullptr : whole;
}

void* allocate_pages(size_t size) {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? nullptr : pages;
}

void report_problem(const char* subject, const char* problem) {
    Path line("braid: warning: process %d cannot record to %.400s: %s\n", getpid(), subject, problem);
    // Only ASCII passes, since telling characters from terminal commands beyond it needs the tools' decoder.
    for (char* letter = line.text; letter[1]; ++letter) {
        if (*letter < ' ' || *letter > '~') *letter = '?';
    }
    if (write(STDERR_FILENO, line.text, strlen(line.text)) < 0) return;
}

}  // namespace braid::recording
