#pragma once

#include <signal.h>

#include "recording/pool.hpp"

// What the tracer keeps for each thread. It lives in pages that a fork wipes, so a child drops its parent's
// leases even if it was not made by libc's fork. No destructor runs when a thread ends: its entry is freed
// when the table is full, and the recorder takes back its chunks.

namespace braid::tracer {

struct Connection;

/// A chunk that a thread has taken from the pool.
struct Claim {
    /// Null if it has none.
    const Connection* connection;
    recording::ChunkHeader* header;
    uint32_t index;
    uint32_t state;

    /// Hands the chunk, if there is one, to the recorder.
    void seal();
};

struct Lease : braid_writer {
    Claim claim;
    /// The note that counts the events dropped since the last one that was written.
    Claim hole;
    /// A wait that is still to be recorded. Each is zero once its end of the span has been.
    uint64_t waited_since;
    uint64_t waited_until;
    /// The chunk's size. `capacity` equals it only if the inline path can read the clock.
    uint32_t room;
    /// In milliseconds.
    uint32_t leased_at;
    uint8_t tier;
    /// How many chunks in a row were filled quickly.
    uint8_t quick_chunks;
    /// revoke_leases has found this lease idle, and is about to seal it.
    bool to_seal;
    /// How many events have found this lease busy.
    uint16_t times_skipped;
    /// How deep the stack was when an event first found this lease busy.
    uintptr_t skipped_at_depth;

    void seal();
};

/// As the recording knows a thread.
struct Identity {
    uint32_t process;
    uint32_t thread;
    uint32_t pid_namespace;
};

/// Events nest when a signal handler interrupts one, and each level needs its own lease.
inline constexpr size_t leases_per_thread = 7;

struct alignas(1024) Thread {
    Lease leases[leases_per_thread];
    uint32_t id;
    /// The Connection::number that the following belong to.
    uint32_t connection;
    Identity identity;
    /// Where threads record their own names: the last one, when it was read, and Header::trace then.
    char name[16];
    uint64_t named_at;
    uint32_t named_in;
    /// Tells this thread from another with its ID.
    uint32_t life;
    /// No chunk of `starved_size` bytes was free when Header::freed was `starved_at`, so searching again is
    /// pointless until that changes.
    uint32_t starved_size;
    uint32_t starved_at;
};

struct Process {
    SharedWord lock;
    /// Keeps threads out of the slow path while leases are taken from them.
    SharedWord revoking;
    uint32_t id;
    uint32_t pid_namespace;
    uint32_t next_chunk[recording::band_count];
    SharedWord has_swept;
    uint64_t revoked_at;
};

Process& this_process();

/// Held for rare work only: connecting, revoking, and draining without a recorder. It blocks signals, so no
/// handler can deadlock on it or jump out of it. Its holder may take it again.
class ProcessLock {
public:
    ProcessLock();
    ProcessLock(const ProcessLock&) = delete;
    ProcessLock& operator=(const ProcessLock&) = delete;
    ~ProcessLock();

private:
    sigset_t mask_{};
    int cancellation_ = 0;
};

/// Asks the kernel to wipe the thread table in children, which covers forks that bypass libc. Call it before
/// the first thread gets an entry.
void protect_threads();
void forget_threads_after_fork();

/// The calling thread's entry, made on first use. Null if there is no memory for one.
Thread* this_thread();

/// Marks one of the thread's leases busy. Null if events nest too deeply.
Lease* acquire_lease(Thread& thread);

inline void release_lease(Lease& lease) {
    __atomic_store_n(&lease.busy, 0, __ATOMIC_RELEASE);
}

/// Whether the calling thread was interrupted in an event.
bool is_inside_event();

/// Seals the calling thread's chunks.
void seal_own_leases();

/// Seals the chunks of all threads that are between events, and `with_holes` their notes. Needs the lock.
/// Returns whether none was busy.
bool revoke_leases(bool with_holes);

}  // namespace braid::tracer
