#include "tracer/leasing.hpp"

#include "tracer/claims.hpp"
#include "tracer/patience.hpp"
#include "tracer/standalone.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

void begin_chunk(const LeaseGuard& guard, const Claim& claim, uint32_t size) {
    auto* const bytes = reinterpret_cast<unsigned char*>(claim.header);
    // Reading the chunk first saves page faults: a read fault maps 64 KiB at once, but a write fault maps
    // only one page.
    for (uint32_t offset = 32768; offset <= size; offset += 32768) {
        __atomic_load_n(static_cast<volatile unsigned char*>(bytes + offset - 1), __ATOMIC_RELAXED);
    }
    Lease& lease = *guard.lease;
    lease.claim = claim;
    lease.chunk = bytes;
    lease.used = sizeof(ChunkHeader);
    lease.room = size;
    // The first event sets the chunk's upper half of the time, which the inline path cannot.
    lease.latest = 0;
    const bool inline_clock = guard.connection->clock.settings().kind == clock::Kind::counter;
    __atomic_store_n(&lease.capacity, inline_clock ? size : 0, __ATOMIC_RELAXED);
    BRAID_STEP_(leased);
}

/// Tries the size that suits the thread, then smaller ones, then larger ones.
Search search_pool(const LeaseGuard& guard, uint32_t size) {
    Search search;
    const uint32_t wanted = guard.lease->tier;
    for (uint32_t step = 0; step < tier_count && !search.claim.connection; ++step) {
        const uint32_t tier = step <= wanted ? wanted - step : step;
        const uint32_t room = guard.connection->pool.band(tier).size;
        if (room < size) continue;
        search_band(*guard.connection, guard.thread->identity, tier, search);
        if (search.claim.connection) begin_chunk(guard, search.claim, room);
    }
    return search;
}

/// A thread gets the next size once it has quickly filled about half as much.
void adapt_tier(Lease& lease) {
    constexpr uint8_t chunks_to_prove = 8;
    const auto now = static_cast<uint32_t>(steady_time() / millisecond);
    const uint32_t lasted = now - lease.leased_at;
    lease.quick_chunks = lasted < 20 ? lease.quick_chunks + 1 : 0;
    if (lease.quick_chunks == chunks_to_prove && lease.tier + 1U < tier_count) {
        ++lease.tier;
        lease.quick_chunks = 0;
    }
    if (lasted > 1000 && lease.tier > 0) --lease.tier;
    lease.leased_at = now;
}

/// Seals the chunks that this process's idle threads hold. Returns false if that was done in the last 10 ms.
bool reclaim_idle_chunks() {
    const ProcessLock lock;
    Process& process = this_process();
    if (steady_time() - process.revoked_at < 10 * millisecond) return false;
    revoke_leases(false);
    process.revoked_at = steady_time();
    return true;
}

/// Gives a thread of another PID namespace the IDs that the kernel's events have for it.
void ask_identity(const Connection& connection, Identity& identity) {
    Header& header = connection.pool.header();
    Claim question = write_note(connection, identity, Note::question, 0, 0);
    if (!question.connection) return;
    Note& note = note_in(question);
    header.has_question.store(1);
    for (Patience patience(connection, WhenFull::wait);
         note.number.load() == 0 && !header.closed.load() && patience.lasts(true);) {
        header.wake_recorder();
        wait_for_change(note.number, 0, Patience::slice);
    }
    // Claiming the word keeps a late answer out of a note that has become another's.
    if (!note.number.replace(0, Note::no_answer) && note.number.load() != Note::no_answer)
        identity = {note.process, note.number.load(), connection.pid_namespace};
    question.seal();
}

/// Waits within a hole are not recorded, since they would hide when it began.
void note_wait(const LeaseGuard& guard, uint64_t since) {
    Lease& lease = *guard.lease;
    if (since == 0 || lease.hole.connection) return;
    if (lease.waited_until == 0) lease.waited_since = since;
    lease.waited_until = larger(read_clock(guard), since);
}

}  // namespace

void join_recording(const LeaseGuard& guard) {
    const Connection& connection = *guard.connection;
    Thread& thread = *guard.thread;
    if (thread.connection == connection.number) return;
    Process& process = this_process();
    Identity identity{process.id, thread.id, process.pid_namespace};
    if (identity.pid_namespace != connection.pid_namespace && !connection.options.self_draining)
        ask_identity(connection, identity);
    // A signal handler may have done all this meanwhile.
    if (thread.connection == connection.number) return;
    thread.identity = identity;
    thread.starved_size = thread.life = 0;
    thread.named_at = 0;
    for (Lease& lease : thread.leases) {
        lease.earliest = lease.waited_since = lease.waited_until = 0;
        lease.hole = {};
    }
    thread.connection = connection.number;
    if (!process.has_swept.load() && !process.has_swept.exchange(1)) seal_orphans(connection, identity);
}

uint64_t read_clock(const LeaseGuard& guard) {
    const Connection& connection = *guard.connection;
    const Lease& lease = *guard.lease;
    const uint64_t time = connection.clock.read();
    const uint64_t last = larger(larger(lease.earliest, lease.waited_until),
                                 lease.hole.connection ? uint64_t{note_in(lease.hole).last} : 0);
    if (time >= last || last - time > connection.frequency / skews_per_second) return time;
    connection.pool.header().clock_stepped_back.store(1);
    return last + 1;
}

Renewal renew_lease(const LeaseGuard& guard, uint32_t size) {
    const Connection& connection = *guard.connection;
    Header& header = connection.pool.header();
    Thread& thread = *guard.thread;
    size += sizeof(ChunkHeader);
    if (thread.starved_size && size >= thread.starved_size && thread.starved_at == header.freed.load()) {
        return Renewal::full;
    }
    thread.starved_size = 0;
    guard.lease->seal();
    adapt_tier(*guard.lease);

    uint64_t waited_since = 0;
    const auto start_waiting = [&] { waited_since = waited_since ? waited_since : read_clock(guard); };
    for (Patience patience(connection, connection.options.when_full);;) {
        const uint32_t freed = header.freed.load();
        if (header.closed.load()) return Renewal::closed;
        const Search search = search_pool(guard, size);
        const bool found = search.claim.connection != nullptr;
        bool tried_everything = found || search.pending || reclaim_idle_chunks();
        const Urgency urgency = !found ? Urgency::now : search.running_low ? Urgency::soon : Urgency::none;
        if (connection.options.self_draining && is_due_to_drain(urgency)) {
            start_waiting();
            // Draining needs more stack than a handler's may have.
            const bool is_in_handler = on_signal_stack();
            if (is_in_handler || !drain_standalone(connection, urgency)) header.wake_recorder();
            tried_everything = tried_everything && !is_in_handler;
        } else if (urgency != Urgency::none) {
            header.wake_recorder();
        }
        if (found || !patience.lasts(search.pending)) {
            note_wait(guard, waited_since);
            thread.starved_size = !found && tried_everything ? size : 0;
            thread.starved_at = freed;
            return found ? Renewal::leased : Renewal::full;
        }
        start_waiting();
        header.waiting.store(1);
        wait_for_change(header.freed, freed, Patience::slice);
    }
}

void count_loss(const LeaseGuard& guard) {
    const Connection& connection = *guard.connection;
    if (guard.lease) {
        Claim& hole = guard.lease->hole;
        const uint64_t time = read_clock(guard);
        // The hole must end with the next event, which the inline path would not tell.
        guard.lease->latest = 0;
        if (hole.connection && note_in(hole).number.load() == INT32_MAX) hole.seal();
        if (!hole.connection) hole = write_note(connection, guard.thread->identity, Note::hole, 0, time);
        if (hole.connection) {
            note_in(hole).last = time;
            note_in(hole).number.store(note_in(hole).number.load(__ATOMIC_RELAXED) + 1, __ATOMIC_RELEASE);
            return;
        }
    }
    Loss& shared = connection.pool.header().losses[loss_slots - 1];
    const uint64_t time = connection.clock.read();
    shared.time_high.store(static_cast<uint32_t>(time >> 32));
    shared.time_low.store(static_cast<uint32_t>(time));
    shared.count.add(1);
}

}  // namespace braid::tracer
