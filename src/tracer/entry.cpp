// The calls that the inline code makes to start an event.

#include <string.h>
#include <sys/prctl.h>

#include "recording/catalogue.hpp"
#include "tracer/leasing.hpp"
#include "tracer/mark.hpp"
#include "tracer/own_event.hpp"
#include "tracer/sites.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

constinit OwnEvent thread_event{"braid:thread", "e;name str;"};

/// Returns whether this is the thread's first chunk in the recording.
bool join_recording(Thread& thread, const Connection& connection) {
    if (thread.recording == connection.recording) return false;
    thread.recording = connection.recording;
    thread.loss_slot = 0;
    thread.starved_size = 0;
    return true;
}

void record_thread_name() {
    char name[17] = "";
    prctl(PR_GET_NAME, name);
    thread_event.record(name, strlen(name) + 1);
}

unsigned decide(const Declaration& declaration) {
    uint32_t recording = 0;
    {
        const LeaseGuard guard;
        if (!guard.connection) return BRAID_OFF_;
        const Pool& pool = guard.connection->pool;
        if (!pool.header().closed.load()) {
            return is_wanted(pool, declaration) ? enter_description(pool, declaration) : unsigned{BRAID_OFF_};
        }
        recording = guard.connection->recording;
    }
    leave_closed_recording(recording);
    return BRAID_OFF_;
}

/// The events that an ifunc resolver or `.preinit_array` made before libc could say where the recording is.
/// The last entry also counts all further kinds.
struct EarlyEvents {
    Declaration declaration;
    uint32_t count;
} early_events[16];
bool has_started;

bool is_too_early() {
    return !environ && !has_started;
}

void note_early_event(const Declaration& declaration) {
    EarlyEvents* entry = early_events;
    while (entry->count != 0 && entry->declaration.name != declaration.name &&
           entry != &early_events[sizeof early_events / sizeof *entry - 1]) {
        ++entry;
    }
    entry->declaration = declaration;
    ++entry->count;
}

/// Runs just after the tracer has connected.
__attribute__((constructor(102))) void count_early_events() {
    has_started = true;
    for (EarlyEvents& entry : early_events) {
        if (entry.count == 0) return;
        const HostStateGuard host_state;
        if (decide(entry.declaration) == BRAID_OFF_) continue;
        for (const LeaseGuard guard; guard.connection && entry.count != 0; --entry.count) {
            count_loss(guard);
        }
    }
}

/// Null if the lease's chunk cannot take the event.
braid_writer* start_event(LeaseGuard& guard, unsigned id, uint32_t size) {
    Lease* lease = guard.lease;
    if (lease->connection != guard.connection || lease->used + size > lease->room) return nullptr;
    const uint64_t time = guard.connection->clock.read();
    const auto high = static_cast<uint32_t>(time >> 32);
    if (lease->used == sizeof(ChunkHeader))
        lease->time_high = reinterpret_cast<ChunkHeader*>(lease->chunk)->time_high = high;
    if (lease->time_high != high) return nullptr;
    braid_put_header_(lease->chunk + lease->used, id, time);
    BRAID_STEP_(stamped);
    guard.lease = nullptr;
    return lease;
}

}  // namespace
}  // namespace braid::tracer

using namespace braid::tracer;

unsigned braid_1_resolve(braid_site* site, braid_module* module, const char* fields, const char* name,
                         const void* numbers, size_t number_count) {
    if (is_too_early()) {
        // The site stays unresolved, so its next use asks again.
        if (fields) note_early_event({fields, name, numbers, number_count});
        return BRAID_OFF_;
    }
    const HostStateGuard host_state;
    if (module) list_site(*site, *module);
    for (;;) {
        const uint32_t generation = mailbox.generation.load();
        const unsigned state = fields ? decide({fields, name, numbers, number_count}) : unsigned{BRAID_OFF_};
        if (state != BRAID_OFF_ && fields[0] == 'm')
            plan_mark(*reinterpret_cast<braid_mark_site*>(site), name);
        __atomic_store_n(&site->flag.half.state, static_cast<uint16_t>(state), __ATOMIC_SEQ_CST);
        // The store above may have overwritten a reset by the recorder. The recorder raises the generation
        // before it resets sites, so in that case the generation differs and the site is resolved again.
        if (generation == mailbox.generation.load()) return state;
    }
}

void braid_1_reset_sites() {
    for (braid_module* module = __atomic_load_n(&mailbox.modules, __ATOMIC_SEQ_CST); module;
         module = module->next) {
        for (braid_site* site = __atomic_load_n(&module->sites, __ATOMIC_SEQ_CST); site; site = site->next) {
            __atomic_store_n(&site->flag.half.state, BRAID_UNKNOWN_, __ATOMIC_SEQ_CST);
        }
    }
}

braid_writer* braid_1_reserve(braid_site* site, unsigned id, size_t size) {
    const HostStateGuard host_state;
    const auto needed = static_cast<uint32_t>(size + BRAID_HEADER_SIZE_);
    for (;;) {
        Renewal renewal = Renewal::full;
        uint32_t recording = 0;
        {
            LeaseGuard guard;
            if (!guard.connection) break;
            recording = guard.connection->recording;
            const bool is_new = guard.thread && join_recording(*guard.thread, *guard.connection);
            if (is_new && guard.connection->options.thread_names) {
                renewal = Renewal::leased;
            } else if (guard.lease && size <= BRAID_LARGEST_EVENT_) {
                if (braid_writer* writer = start_event(guard, id, needed)) return writer;
                renewal = renew_lease(guard, needed);
                if (renewal == Renewal::leased) return start_event(guard, id, needed);
            }
            if (renewal == Renewal::full) {
                count_loss(guard);
                return nullptr;
            }
        }
        if (renewal == Renewal::closed) {
            leave_closed_recording(recording);
        } else {
            record_thread_name();
        }
    }
    // The recording is over, but the recorder may not have been able to reset this process's sites. Resetting
    // this one lets its next use switch it off.
    if (site) __atomic_store_n(&site->flag.half.state, BRAID_UNKNOWN_, __ATOMIC_RELAXED);
    return nullptr;
}

void braid_1_end_span(uint32_t token) {
    braid_cursor cursor;
    const bool same_recording = (token ^ __atomic_load_n(&braid_1_recording, __ATOMIC_RELAXED)) >> 16 == 0;
    if (same_recording && braid_begin_(&cursor, nullptr, (token & 0xFFFF) + 1, 0)) braid_commit_(&cursor);
}

void braid_1_snapshot() {
    const HostStateGuard host_state;
    const LeaseGuard guard;
    if (!guard.connection) return;
    guard.connection->pool.header().snapshot_requests.add(1);
    guard.connection->pool.wake_recorder();
}
