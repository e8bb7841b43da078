#include "tracer/reserving.hpp"

#include <string.h>
#include <sys/prctl.h>

#include "tracer/claims.hpp"
#include "tracer/process_status.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

/// How often a thread that records its own name looks for a new one.
constexpr uint64_t looks_per_second = 1000;

/// Returns false if the chunk cannot take the event.
bool stamp(const LeaseGuard& guard, unsigned id, uint32_t size, uint64_t time) {
    Lease& lease = *guard.lease;
    if (lease.claim.connection != guard.connection || lease.used + size > lease.room) return false;
    const auto high = static_cast<uint32_t>(time >> 32);
    if (lease.used == sizeof(ChunkHeader)) lease.claim.header->time_high = high;
    if (lease.claim.header->time_high != high) return false;
    braid_put_header_(lease.chunk + lease.used, id, time);
    lease.earliest = time;
    return true;
}

bool write_own_event(const LeaseGuard& guard, unsigned id, uint64_t time, const void* fields, uint32_t size) {
    if (id < first_id) return true;
    if (!stamp(guard, id, BRAID_HEADER_SIZE_ + size, time)) return false;
    Lease& lease = *guard.lease;
    if (size != 0) memcpy(lease.chunk + lease.used + BRAID_HEADER_SIZE_, fields, size);
    lease.used += BRAID_HEADER_SIZE_ + size;
    lease.claim.header->committed.store(lease.used, __ATOMIC_RELEASE);
    return true;
}

bool write_wait(const LeaseGuard& guard) {
    Lease& lease = *guard.lease;
    const unsigned id = guard.connection->wait_id;
    if (lease.waited_since && !write_own_event(guard, id, lease.waited_since, nullptr, 0)) return false;
    lease.waited_since = 0;
    if (lease.waited_until && !write_own_event(guard, id + 1, lease.waited_until, nullptr, 0)) return false;
    lease.waited_until = 0;
    return true;
}

/// Nothing tells a thread that it was renamed. The name is repeated in each trace, since the first may be
/// trimmed.
bool write_name(const LeaseGuard& guard, uint64_t time) {
    const Connection& connection = *guard.connection;
    Thread& thread = *guard.thread;
    if (thread.named_at && time - thread.named_at < connection.frequency / looks_per_second) return true;
    char fields[sizeof thread.name + sizeof thread.life] = "";
    prctl(PR_GET_NAME, fields);
    const uint32_t trace = connection.pool.header().trace.load();
    if (!thread.named_at || trace != thread.named_in || strcmp(fields, thread.name) != 0) {
        if (!thread.life)
            thread.life = (image_of_process() ^ read_status("/proc/thread-self/stat").start_time) | 1U << 31;
        const size_t size = strlen(fields) + 1;
        memcpy(fields + size, &thread.life, sizeof thread.life);
        if (!write_own_event(guard, connection.name_id, time, fields,
                             static_cast<uint32_t>(size + sizeof thread.life)))
            return false;
        memcpy(thread.name, fields, size);
    }
    thread.named_at = time;
    thread.named_in = trace;
    return true;
}

}  // namespace

Renewal start_event(const LeaseGuard& guard, unsigned id, uint32_t size) {
    constexpr uint32_t room_for_own_events = 48;
    const Connection& connection = *guard.connection;
    Lease& lease = *guard.lease;
    for (;;) {
        const uint64_t time = read_clock(guard);

        if (write_wait(guard) && (!connection.options.thread_names || write_name(guard, time)) &&
            stamp(guard, id, size, time)) {
            BRAID_STEP_(stamped);
            lease.hole.seal();
            lease.latest = time | UINT32_MAX;
            if (connection.options.thread_names)
                lease.latest =
                    smaller(lease.latest, guard.thread->named_at + connection.frequency / looks_per_second);
            return Renewal::leased;
        }
        if (const Renewal renewal = renew_lease(guard, size + room_for_own_events);
            renewal != Renewal::leased)
            return renewal;
    }
}

}  // namespace braid::tracer
