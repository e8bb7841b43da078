#include "tracer/connection.hpp"

#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "tracer/sites.hpp"
#include "tracer/standalone.hpp"

uint32_t braid_1_recording = 0;

extern "C" __attribute__((weak, visibility("hidden"))) const ElfW(Ehdr) __ehdr_start;

namespace braid::tracer {

using namespace recording;

namespace {

Connection* connection_now;
/// One more than the mailbox generation that was last acted on. Zero makes the next event read the mailbox
/// again.
SharedWord handled_generation;
bool environment_read;
char last_pool_path[sizeof mailbox.pool_path];

Connection* load_connection() {
    return __atomic_load_n(&connection_now, __ATOMIC_SEQ_CST);
}

/// A recorder that runs as root also passes the pool as `DESCRIPTOR:INODE`, for programs that are
/// started after privileges were dropped.
int inherited_pool() {
    const char* text = secure_getenv("BRAID_POOL_DESCRIPTOR");
    char* rest = nullptr;
    const int file = text ? static_cast<int>(strtol(text, &rest, 10)) : -1;
    struct stat status{};
    return text && *rest == ':' && fstat(file, &status) == 0 &&
                   status.st_ino == strtoull(rest + 1, nullptr, 10)
               ? file
               : -1;
}

const char* join_recorder(Connection& connection) {
    const StandardDescriptors placeholders;
    const File file(connection.pool_path, O_RDWR);
    const int failure = errno;
    const int descriptor = file ? file.get() : inherited_pool();
    // A missing pool means that the recording has ended, which needs no warning.
    if (descriptor < 0) return failure == ENOENT ? "" : strerror(failure);
    return connection.pool.join(descriptor);
}

void discard(Connection* connection) {
    connection->clock.close();
    connection->pool.unmap();
    munmap(connection, sizeof *connection);
}

/// An empty `pool_path` joins or starts the recording in BRAID_OUTPUT.
void connect(const char* pool_path) {
    auto* connection = static_cast<Connection*>(allocate_pages(sizeof(Connection)));
    if (!connection) return;
    strcpy(connection->pool_path, pool_path);
    const char* problem = *pool_path ? join_recorder(*connection) : join_standalone(*connection);
    if (!problem) {
        Header& header = connection->pool.header();
        connection->options = header.options;
        connection->options.self_draining = !*pool_path;
        connection->pid_namespace = header.pid_namespace;
        problem =
            header.closed.load()
                ? ""
                : connection->clock.open(header.clock, secure_getenv("BRAID_CLOCK_FILE"), &header.extension);
    }
    if (problem) {
        if (*problem) report_problem(connection->pool_path, problem);
        return discard(connection);
    }
    const bool same_as_before = *pool_path && strcmp(last_pool_path, pool_path) == 0;
    connection->recording = braid_1_recording + (same_as_before ? 0 : 1 << 16);
    __atomic_store_n(&braid_1_recording, connection->recording, __ATOMIC_SEQ_CST);
    strcpy(last_pool_path, pool_path);
    protect_threads();
    __atomic_store_n(&connection_now, connection, __ATOMIC_SEQ_CST);
}

/// Unmaps the pool once no thread is writing to it. If one always seems to be, the mapping stays.
void disconnect() {
    Connection* connection = __atomic_exchange_n(&connection_now, nullptr, __ATOMIC_SEQ_CST);
    for (int attempt = 0; connection && attempt < 20; ++attempt) {
        if (revoke_leases()) return discard(connection);
        const timespec pause{0, millisecond};
        nanosleep(&pause, nullptr);
    }
}

void read_environment() {
    environment_read = true;
    // secure_getenv gives a set-uid program nothing.
    const char* pool = secure_getenv("BRAID_POOL");
    if (pool && *pool) {
        snprintf(mailbox.pool_path, sizeof mailbox.pool_path, "%s", pool);
    } else if (wants_standalone()) {
        connect("");
        mailbox.standalone = load_connection() != nullptr;
    }
}

void follow_mailbox() {
    const ProcessLock lock;
    if (!environment_read) read_environment();
    const uint32_t generation = mailbox.generation.load();
    if (handled_generation.load() == generation + 1) return;

    char path[sizeof mailbox.pool_path] = "";
    memcpy(path, mailbox.pool_path, sizeof path - 1);
    const Connection* now = load_connection();
    if (!now || !now->options.self_draining) {
        if (now && strcmp(now->pool_path, path) != 0) disconnect();
        if (*path && !load_connection()) connect(path);
    }
    handled_generation.store(generation + 1);
}

/// Whether this copy of the tracer is linked into a library that dlclose may remove.
bool can_be_unloaded() {
#ifdef BRAID_SHARED_LIBRARY
    return false;
#else
    return !&__ehdr_start ||
           reinterpret_cast<uintptr_t>(&__ehdr_start) + __ehdr_start.e_phoff != getauxval(AT_PHDR);
#endif
}

BRAID_THREAD_LOCAL_ bool forking_inside_event;

/// A child that was forked by a signal handler goes on to finish the interrupted event. The chunk is its
/// parent's, so the child's mapping of it is replaced with private memory.
void after_fork_in_child() {
    forget_threads_after_fork();
    Connection* connection = load_connection();
    if (!connection || !forking_inside_event) return;
    connection->pool.move_away();
    connection->clock.move_extension(&connection->pool.header().extension);
}

/// Connects at start-up rather than at the first event, because by then the program may have dropped its
/// privileges or cleared its environment.
__attribute__((constructor(101))) void start_tracer() {
    const HostStateGuard host_state;
    pthread_atfork([] { forking_inside_event = is_inside_event(); }, nullptr, after_fork_in_child);
    if (update_connection()) this_thread();
}

__attribute__((destructor(101))) void stop_tracer() {
    if (!load_connection()) return;
    const HostStateGuard host_state;
    const ProcessLock lock;
    const Connection* connection = load_connection();
    if (!connection) return;
    if (connection->options.self_draining) {
        disconnect();
        leave_standalone();
    } else if (can_be_unloaded()) {
        // If the process is exiting rather than unloading, a later event simply connects again.
        handled_generation.store(0);
        disconnect();
    } else {
        seal_own_leases();
    }
}

}  // namespace

bool update_connection() {
    // The connection is read before the generation. If another thread is just replacing the connection, the
    // generation then shows as not handled, and this thread waits for the lock.
    const bool connected = load_connection() != nullptr;
    if (handled_generation.load() == mailbox.generation.load() + 1) return connected || load_connection();
    follow_mailbox();
    return load_connection() != nullptr;
}

void leave_closed_recording(uint32_t recording) {
    const ProcessLock lock;
    const Connection* connection = load_connection();
    if (connection && connection->recording == recording) disconnect();
}

LeaseGuard::LeaseGuard() {
    while (update_connection()) {
        thread = this_thread();
        lease = thread ? acquire_lease(*thread) : nullptr;
        const bool revoking = this_process().revoking.load() != 0;
        connection = load_connection();
        if (connection && !revoking) return;
        if (lease) release_lease(*lease);
        lease = nullptr;
        connection = nullptr;
        const ProcessLock wait_for_revocation;
    }
}

}  // namespace braid::tracer
