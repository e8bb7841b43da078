#include "tracer/threads.hpp"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include "tracer/connection.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

constexpr size_t block_size = 65536;  // a whole number of pages everywhere
constexpr uint32_t threads_per_block = block_size / sizeof(Thread);
constexpr uint32_t most_blocks = 2048;
static_assert(sizeof(Thread) == 1024 && sizeof(Process) <= sizeof(Thread));

// From Linux's headers, which a musl toolchain may lack.
constexpr int wipe_on_fork = 18;
constexpr int barrier_private = 8;
constexpr int barrier_register_private = 16;

/// The first block is static, so that unloading a library with its own tracer leaves nothing behind. Its
/// first entry is the Process.
unsigned char first_block_space[2 * block_size];
Thread* later_blocks[most_blocks];
SharedWord later_block_count;
/// A bit for each entry in use. A fork does not wipe these, because the surviving thread still points at its
/// entry, and no other thread may take it.
uint32_t claimed[most_blocks * threads_per_block / 32];

/// The inline path uses this until a thread has an entry. It is marked busy, so every event takes the slow
/// path and nothing writes to it.
braid_writer no_writer = {.busy = 1};

BRAID_THREAD_LOCAL_ unsigned lock_depth;

bool is_protected;
/// A fork does not wipe this, so that a child without /proc can use its parent's value.
uint32_t known_pid_namespace;

void identify_process() {
    Process& process = this_process();
    // The first process in another namespace has no parent there.
    if (const uint32_t found = pid_namespace(); found || getppid() == 0) known_pid_namespace = found;
    process.pid_namespace = known_pid_namespace;
    __atomic_store_n(&process.id, static_cast<uint32_t>(getpid()), __ATOMIC_RELEASE);
}

/// The ID of the thread that owns the thread-local state. A child of vfork borrows its parent's state, so the
/// entry must get the parent's ID. libc still holds that ID, and encodes it in the thread's CPU clock ID.
uint32_t owning_thread() {
    const uint32_t id = thread_id();
    clockid_t cpu_clock = 0;
    if (pthread_getcpuclockid(pthread_self(), &cpu_clock) != 0) return id;
    const uint32_t libcs_id = ~static_cast<uint32_t>(cpu_clock) >> 3;
    return libcs_id != id && static_cast<uint32_t>(getpid()) != this_process().id ? libcs_id : id;
}

Thread* block(uint32_t number) {
    if (number > 0) return later_blocks[number];
    const auto start = reinterpret_cast<uintptr_t>(first_block_space);
    return reinterpret_cast<Thread*>((start + block_size - 1) / block_size * block_size);
}

Thread& entry(uint32_t index) {
    return block(index / threads_per_block)[index % threads_per_block];
}

uint32_t entry_limit() {
    return (later_block_count.load() + 1) * threads_per_block;
}

bool is_claimed(uint32_t index) {
    return (__atomic_load_n(&claimed[index / 32], __ATOMIC_SEQ_CST) >> index % 32 & 1) != 0;
}

bool try_to_claim(uint32_t index) {
    return !is_claimed(index) &&
           (__atomic_fetch_or(&claimed[index / 32], 1U << index % 32, __ATOMIC_SEQ_CST) >> index % 32 & 1) ==
               0;
}

Thread* entered_thread() {
    const auto address = reinterpret_cast<uintptr_t>(braid_2_writer);
    return braid_2_writer == &no_writer ? nullptr
                                        : reinterpret_cast<Thread*>(address - address % sizeof(Thread));
}

template <typename Action>
void for_each_lease(Action action) {
    for (uint32_t index = 1, limit = entry_limit(); index < limit; ++index) {
        if (!is_claimed(index)) continue;
        for (Lease& lease : entry(index).leases) {
            action(lease);
        }
    }
}

bool is_busy(const Lease& lease) {
    return __atomic_load_n(&lease.busy, __ATOMIC_ACQUIRE) != 0;
}

void release(uint32_t index) {
    memset(static_cast<void*>(&entry(index)), 0, sizeof(Thread));
    __atomic_fetch_and(&claimed[index / 32], ~(1U << index % 32), __ATOMIC_SEQ_CST);
}

/// Frees the entries of ended threads, and grows the table if less than a quarter of it is then free.
bool make_room(uint32_t limit) {
    const ProcessLock lock;
    if (limit != entry_limit()) return true;
    uint32_t vacant = 0;
    for (uint32_t index = 1; index < limit; ++index) {
        Thread& thread = entry(index);
        const uint32_t id = __atomic_load_n(&thread.id, __ATOMIC_ACQUIRE);
        if (is_claimed(index) && id != 0 && !thread_exists(id)) {
            for (Lease& lease : thread.leases) {
                lease.seal();
                lease.hole.seal();
            }
            release(index);
        }
        vacant += !is_claimed(index);
    }
    // Doubling keeps the sweeps' cost in proportion to the number of threads.
    const uint32_t blocks = limit / threads_per_block;
    for (uint32_t number = blocks; vacant < limit / 4 && number < smaller(2 * blocks, most_blocks);
         ++number) {
        void* pages = allocate_pages(block_size);
        if (!pages) break;
        madvise(pages, block_size, wipe_on_fork);
        later_blocks[number] = static_cast<Thread*>(pages);
        later_block_count.store(number);
    }
    return vacant > 0 || limit != entry_limit();
}

Thread* claim_entry() {
    for (;;) {
        const uint32_t limit = entry_limit();
        for (uint32_t index = 1; index < limit; ++index) {
            if (try_to_claim(index)) return &entry(index);
        }
        if (!make_room(limit)) return nullptr;
    }
}

/// Stands in for the memory barriers that the inline path leaves out.
bool barrier_in_all_threads() {
    const Thread* own = entered_thread();
    bool alone = true;
    for (uint32_t index = 1, limit = entry_limit(); alone && index < limit; ++index) {
        alone = !is_claimed(index) || &entry(index) == own;
    }
    return alone || (syscall(SYS_membarrier, barrier_register_private, 0) == 0 &&
                     syscall(SYS_membarrier, barrier_private, 0) == 0);
}

}  // namespace

void Claim::seal() {
    // The recorder takes back the chunk of a thread that it finds dead.
    if (connection && connection->pool.state(index).load() == state) {
        header->stamp = connection->pool.header().next_sequence.load();
        connection->pool.state(index).replace(state, state | ChunkState::sealed);
    }
    connection = nullptr;
}

void Lease::seal() {
    __atomic_store_n(&capacity, 0, __ATOMIC_RELAXED);
    room = 0;
    claim.seal();
    BRAID_STEP_(sealed);
}

Process& this_process() {
    return *reinterpret_cast<Process*>(block(0));
}

ProcessLock::ProcessLock() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_);
    SharedWord& lock = this_process().lock;
    if (lock_depth++ > 0 || lock.replace(0, 1)) return;
    while (lock.exchange(2) != 0) {
        wait_for_change(lock, 2, 100 * millisecond);
    }
}

ProcessLock::~ProcessLock() {
    SharedWord& lock = this_process().lock;
    if (--lock_depth == 0 && lock.exchange(0) == 2) wake_all(lock);
    pthread_setcancelstate(cancellation_, nullptr);
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
}

void protect_threads() {
    is_protected = true;
    madvise(block(0), block_size, wipe_on_fork);
}

/// Wipes the table by hand, because some kernels and emulators accept MADV_WIPEONFORK and then ignore it.
void forget_threads_after_fork() {
    this_process() = {};
    Thread* own = entered_thread();
    for (uint32_t index = 1, limit = entry_limit(); index < limit; ++index) {
        if (is_claimed(index) && &entry(index) != own) release(index);
    }
    if (own) memset(static_cast<void*>(own), 0, sizeof(Thread));
    if (is_protected) identify_process();
}

Thread* this_thread() {
    Thread* thread = entered_thread();
    if (thread && thread->id) return thread;

    Process& process = this_process();
    if (!__atomic_load_n(&process.id, __ATOMIC_ACQUIRE)) identify_process();
    // A signal handler may claim an entry for this thread first. That entry is then replaced here, and freed
    // after the thread has ended.
    if (!thread) thread = claim_entry();
    if (!thread) return nullptr;
    __atomic_store_n(&thread->id, owning_thread(), __ATOMIC_RELEASE);
    braid_2_writer = &thread->leases[0];
    return thread;
}

Lease* acquire_lease(Thread& thread) {
    const auto depth = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    Lease* const end = thread.leases + leases_per_thread;
    auto* const usual = static_cast<Lease*>(braid_2_writer);
    Lease* lease = is_busy(*usual) ? thread.leases : usual;
    for (; lease != end && is_busy(*lease); ++lease) {
        if (!lease->skipped_at_depth) lease->skipped_at_depth = depth;
    }
    // A handler that leaves by longjmp leaves a lease busy for good. Real nesting goes one signal frame
    // deeper at each level, so a lease that was skipped at no greater stack depth than the one before it has
    // been abandoned, and can be reused.
    for (Lease* suspect = end - 1; lease == end && suspect != thread.leases; --suspect) {
        if (suspect->skipped_at_depth >= suspect[-1].skipped_at_depth) lease = suspect;
    }
    if (lease == end) return nullptr;
    if (is_busy(*lease)) lease->seal();
    __atomic_store_n(&lease->busy, 1, __ATOMIC_RELAXED);
    BRAID_SIGNAL_FENCE_();
    lease->skipped_at_depth = 0;
    lease->times_skipped = 0;
    // Interrupted code must go on in its own chunk, which is what orders its events when a coarse clock gives
    // them equal times. Only a lease that seems abandoned is replaced.
    if (lease != usual && ++usual->times_skipped > 4096) braid_2_writer = lease;
    return lease;
}

bool is_inside_event() {
    const Thread* thread = entered_thread();
    for (size_t index = 0; thread && index < leases_per_thread; ++index) {
        if (is_busy(thread->leases[index])) return true;
    }
    return false;
}

void seal_own_leases() {
    Thread* thread = entered_thread();
    for (size_t index = 0; thread && index < leases_per_thread; ++index) {
        if (is_busy(thread->leases[index])) continue;
        thread->leases[index].seal();
        thread->leases[index].hole.seal();
    }
}

bool revoke_leases(bool with_holes) {
    Process& process = this_process();
    process.revoking.store(1);
    // 1. From here a thread in the slow path shows as busy, and no other gets in.
    bool complete = barrier_in_all_threads();
    if (complete) {
        constexpr uint32_t revoked = 0;
        for_each_lease([&](Lease& lease) {
            if (is_busy(lease)) {
                complete = false;
                return;
            }
            if (with_holes) lease.hole.seal();
            if (lease.claim.connection) {
                __atomic_store_n(&lease.capacity, 0, __ATOMIC_RELAXED);
                lease.room = revoked;
            }
        });
        // 2. A thread on the inline path now either shows as busy, or will find no capacity.
        barrier_in_all_threads();
        for_each_lease([&](Lease& lease) {
            if (is_busy(lease)) complete = false;
            lease.to_seal = !is_busy(lease) && lease.room == revoked && lease.claim.connection;
        });
        // 3. The last commit of each of those is visible before its seal.
        barrier_in_all_threads();
        for_each_lease([](Lease& lease) {
            if (lease.to_seal) lease.seal();
        });
    }
    process.revoking.store(0);
    return complete;
}

}  // namespace braid::tracer

BRAID_THREAD_LOCAL_ braid_writer* braid_2_writer = &braid::tracer::no_writer;
