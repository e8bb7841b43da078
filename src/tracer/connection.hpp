#pragma once

#include "recording/pool.hpp"
#include "tracer/threads.hpp"

namespace braid::tracer {

/// This process's part in one recording. It never changes, and stays mapped while any lease is busy.
struct Connection {
    recording::Pool pool;
    clock::Clock clock;
    recording::Options options;
    uint32_t pid_namespace;
    /// The value of braid_1_recording.
    uint32_t recording;
    char pool_path[recording::longest_path];
};

/// Connects or disconnects as the environment and the mailbox say. Returns whether there is a recording.
/// The caller holds no lease.
bool update_connection();

/// Leaves a recording whose pool has closed. The caller holds no lease.
void leave_closed_recording(uint32_t recording);

/// A busy lease, and the connection that it keeps mapped.
class Visit {
public:
    Visit();
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() {
        if (lease) vacate(*lease);
    }

    /// Null when nothing records.
    const Connection* connection = nullptr;
    /// Either is null past the limits on threads and nesting.
    Thread* thread = nullptr;
    Lease* lease = nullptr;
};

/// Hides a call into the library from the program: errno is kept, and ThreadSanitizer, which cannot see the
/// recorder pass memory between threads, looks away.
class Unnoticed {
public:
    Unnoticed();
    Unnoticed(const Unnoticed&) = delete;
    Unnoticed& operator=(const Unnoticed&) = delete;
    ~Unnoticed();

private:
    int errno_;
};

}  // namespace braid::tracer

extern "C" {
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesBegin(const char* file, int line);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesEnd(const char* file, int line);
}

inline braid::tracer::Unnoticed::Unnoticed() : errno_(errno) {
    if (&AnnotateIgnoreWritesBegin) AnnotateIgnoreWritesBegin("braid", 0);
}

inline braid::tracer::Unnoticed::~Unnoticed() {
    if (&AnnotateIgnoreWritesEnd) AnnotateIgnoreWritesEnd("braid", 0);
    errno = errno_;
}
