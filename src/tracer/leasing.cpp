#include "tracer/leasing.hpp"

#include <fcntl.h>
#include <sys/auxv.h>

#include "tracer/standalone.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

/// How long a blocked writer waits if it cannot tell whether the recorder is alive, or if no chunk is sealed
/// or freed.
constexpr uint64_t blocking_timeout = 2000 * millisecond;

struct Search {
    bool found = false;
    /// Few chunks are free, so the recorder should be woken.
    bool running_low = false;
    /// A chunk that is large enough is sealed, and will be free once it is drained.
    bool pending = false;
};

/// Identifies this execution of the program by the random bytes that the kernel gives it at exec. libc
/// derives secrets from those bytes, so only a short hash of them is stored.
uint32_t image_of_process() {
    const auto* bytes = reinterpret_cast<const unsigned char*>(getauxval(AT_RANDOM));
    uint32_t image = 0;
    for (size_t index = 0; bytes && index < 16; ++index) {
        image = (image ^ bytes[index]) * 16777619;
    }
    return image;
}

/// Seals the chunks that the recorder cannot tell are abandoned: this process's from before an exec, and
/// those of ended threads in a PID namespace that the recorder is not in.
void seal_orphans(const Pool& pool) {
    const Process& process = this_process();
    const uint32_t image = image_of_process();
    for (uint32_t index = 0, count = pool.geometry().chunk_count(); process.pid_namespace && index < count;
         ++index) {
        const uint32_t state = pool.state(index).load();
        if (state == ChunkState::free || (state & ChunkState::sealed)) continue;
        const ChunkHeader& chunk = *pool.chunk(index).header;
        if (chunk.pid_namespace.load() != process.pid_namespace) continue;
        if ((chunk.process == process.id && chunk.image != image) ||
            ((state & ChunkState::foreign) && !thread_exists(state >> ChunkState::thread_shift))) {
            pool.state(index).replace(state, state | ChunkState::sealed);
        }
    }
}

void begin_chunk(const LeaseGuard& guard, uint32_t index, uint32_t state) {
    const Connection& connection = *guard.connection;
    const Pool::Chunk chunk = connection.pool.chunk(index);
    BRAID_STEP_(claimed);
    chunk.header->process = this_process().id;
    chunk.header->thread = guard.thread->id;
    chunk.header->sequence = connection.pool.header().next_sequence.add(1);
    chunk.header->image = image_of_process();
    chunk.header->pid_namespace.store(this_process().pid_namespace);
    // Reading the chunk first saves page faults: a read fault maps 64 KiB at once, but a write fault maps
    // only one page.
    for (uint32_t offset = 32768; offset <= chunk.size; offset += 32768) {
        __atomic_load_n(static_cast<volatile unsigned char*>(chunk.bytes() + offset - 1), __ATOMIC_RELAXED);
    }
    Lease& lease = *guard.lease;
    lease.index = index;
    lease.state = state;
    lease.connection = &connection;
    lease.chunk = chunk.bytes();
    lease.used = sizeof(ChunkHeader);
    lease.room = chunk.size;
    const bool inline_clock = connection.clock.settings().kind == clock::Kind::counter;
    __atomic_store_n(&lease.capacity, inline_clock ? chunk.size : 0, __ATOMIC_RELAXED);
    BRAID_STEP_(leased);
}

void search_tier(const LeaseGuard& guard, uint32_t tier, Search& search) {
    const Pool& pool = guard.connection->pool;
    Process& process = this_process();
    const bool foreign = process.pid_namespace != guard.connection->pid_namespace;
    const uint32_t state = guard.thread->id << ChunkState::thread_shift | (foreign ? ChunkState::foreign : 0);
    const uint32_t first = pool.geometry().first_chunk(tier);
    const uint32_t count = pool.geometry().tiers[tier].count;
    // Large chunks are searched from the start, because the first ones are likely still in the cache. Smaller
    // ones stay leased for long, so their search resumes where the last one ended.
    const bool is_large = tier + 1 == tier_count;
    uint32_t place = is_large ? 0 : __atomic_load_n(&process.next_chunk[tier], __ATOMIC_RELAXED) % count;
    for (uint32_t tried = 0; tried < count; ++tried, place = place + 1 == count ? 0 : place + 1) {
        SharedWord& word = pool.state(first + place);
        const uint32_t seen = word.load(__ATOMIC_RELAXED);
        search.pending = search.pending || (seen & ChunkState::sealed);
        // Pairs with the recorder's store that frees the chunk.
        if (seen != ChunkState::free || !word.replace(ChunkState::free, state)) continue;
        __atomic_store_n(&process.next_chunk[tier], place + 1, __ATOMIC_RELAXED);
        search.found = true;
        search.running_low = search.running_low || (search.pending && tried >= count / 4);
        return begin_chunk(guard, first + place, state);
    }
    search.running_low = true;
}

/// Tries the size that suits the thread, then smaller ones, then larger ones.
Search search_pool(const LeaseGuard& guard, uint32_t size) {
    Search search;
    const uint32_t wanted = guard.lease->tier;
    for (uint32_t step = 0; step < tier_count && !search.found; ++step) {
        const uint32_t tier = step <= wanted ? wanted - step : step;
        if (guard.connection->pool.geometry().tiers[tier].size >= size) search_tier(guard, tier, search);
    }
    return search;
}

void adapt_tier(Lease& lease) {
    const auto now = static_cast<uint32_t>(steady_time() / millisecond);
    const uint32_t lasted = now - lease.leased_at;
    if (lasted < 20 && lease.tier + 1U < tier_count) ++lease.tier;
    if (lasted > 1000 && lease.tier > 0) --lease.tier;
    lease.leased_at = now;
}

/// Seals the chunks that this process's idle threads hold. Returns false if that was done in the last 10 ms.
bool reclaim_idle_chunks() {
    const ProcessLock lock;
    Process& process = this_process();
    if (steady_time() - process.revoked_at < 10 * millisecond) return false;
    revoke_leases();
    process.revoked_at = steady_time();
    return true;
}

/// Decides whether a writer that found the pool full goes on waiting. It gives up when the recorder is gone,
/// or when no chunk has been sealed or freed for `blocking_timeout`.
class BlockingWait {
public:
    bool should_continue(const Connection& connection, const Search& search, uint32_t freed) {
        const uint64_t now = steady_time();
        const uint32_t heartbeat = connection.pool.header().heartbeat.load();
        if (heartbeat != heartbeat_ || !heartbeat_at_) heartbeat_at_ = now;
        if (freed != freed_ || search.pending || !progress_at_) progress_at_ = now;
        heartbeat_ = heartbeat;
        freed_ = freed;
        if (now - progress_at_ > blocking_timeout) return false;
        if (now - heartbeat_at_ < 50 * millisecond || connection.options.self_draining) return true;
        const ProcessLock uninterrupted;
        const File pool(connection.pool_path, O_RDWR);
        return pool ? byte_is_locked(pool.get(), recorder_lock) : now - heartbeat_at_ < blocking_timeout;
    }

private:
    uint32_t heartbeat_ = 0;
    uint32_t freed_ = 0;
    uint64_t heartbeat_at_ = 0;
    uint64_t progress_at_ = 0;
};

void note_loss_time(const LeaseGuard& guard) {
    Header& header = guard.connection->pool.header();
    Thread& thread = *guard.thread;
    if (thread.loss_slot == 0) {
        thread.loss_slot = smaller(header.losses_used.add(1), loss_slots - 1) + 1;
        if (thread.loss_slot < loss_slots) {
            header.losses[thread.loss_slot - 1].process = this_process().id;
            header.losses[thread.loss_slot - 1].thread = thread.id;
        }
    }
    const uint64_t time = guard.connection->clock.read();
    header.losses[thread.loss_slot - 1].time_high.store(static_cast<uint32_t>(time >> 32));
    header.losses[thread.loss_slot - 1].time_low.store(static_cast<uint32_t>(time));
}

}  // namespace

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
    if (!this_process().has_swept.load() && !this_process().has_swept.exchange(1))
        seal_orphans(connection.pool);

    for (BlockingWait blocking;;) {
        const uint32_t freed = header.freed.load();
        if (header.closed.load()) return Renewal::closed;
        const Search search = search_pool(guard, size);
        bool tried_everything = search.found || search.pending || reclaim_idle_chunks();
        bool may_get_room = connection.options.block != 0;
        if (connection.options.self_draining && on_signal_stack()) {
            // Draining needs more stack than a handler's may have, so it is left to the next ordinary event.
            tried_everything = false;
        } else if (connection.options.self_draining) {
            may_get_room = drain_standalone(
                connection,
                search.found ? (search.running_low ? Urgency::soon : Urgency::none) : Urgency::now);
        } else if (!search.found || search.running_low) {
            connection.pool.wake_recorder();
        }
        if (search.found) return Renewal::leased;

        if (!may_get_room || !blocking.should_continue(connection, search, freed)) {
            thread.starved_size = tried_everything ? size : 0;
            thread.starved_at = freed;
            note_loss_time(guard);
            return Renewal::full;
        }
        header.waiting.store(1);
        wait_for_change(header.freed, freed, 10 * millisecond);
    }
}

void count_loss(const LeaseGuard& guard) {
    const uint32_t slot = guard.thread && guard.thread->loss_slot ? guard.thread->loss_slot : loss_slots;
    guard.connection->pool.header().losses[slot - 1].count.add(1);
}

}  // namespace braid::tracer
