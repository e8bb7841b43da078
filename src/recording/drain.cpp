#include "recording/drain.hpp"

#include <string.h>
#include <time.h>

namespace braid::recording {
namespace {

constexpr uint64_t flush_interval = 100 * millisecond;

bool precedes(const Ledger::Pending& left, const Ledger::Pending& right) {
    return left.order != right.order ? left.order < right.order
                                     : static_cast<int32_t>(left.sequence - right.sequence) < 0;
}

/// Shell sort, because qsort may allocate.
void sort_pending(Ledger::Pending* items, uint32_t count) {
    for (uint32_t gap = count / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11) {
        for (uint32_t index = gap; index < count; ++index) {
            const Ledger::Pending item = items[index];
            uint32_t place = index;
            for (; place >= gap && precedes(item, items[place - gap]); place -= gap) {
                items[place] = items[place - gap];
            }
            items[place] = item;
        }
    }
}

uint32_t first_undrained(const Ledger::Progress& progress) {
    return larger<uint32_t>(static_cast<uint32_t>(progress.drained), sizeof(ChunkHeader));
}

/// The time of a chunk's next event, or 0 if it has none.
uint64_t next_time(const Pool& pool, Ledger& ledger, const Ledger::Pending& pending) {
    const uint32_t place = first_undrained(ledger.progress()[pending.index]);
    if (place + BRAID_HEADER_SIZE_ > pending.committed) return 0;
    const Pool::Chunk chunk = pool.chunk(pending.index);
    uint32_t low = 0;
    memcpy(&low, chunk.bytes() + place + sizeof(uint16_t), sizeof low);
    return uint64_t{chunk.header->time_high} << 32 | low;
}

uint64_t time_before(uint64_t time, uint64_t ticks) {
    return time - smaller(time, ticks);
}

}  // namespace

int Drain::start() {
    const uint64_t frequency = clock::find_frequency(*clock_);
    if (frequency == 0) return ETIME;
    const clock::Sample now = clock::take_sample(*clock_);
    const uint64_t origin = now.realtime - clock::to_nanoseconds(now.counter, frequency);
    if (files_.begin_trace(frequency, static_cast<int64_t>(origin),
                           time_before(now.counter, frequency / 1000))) {
        ledger_.heartbeat = now;
        record_sample(now);
        files_.reserve_space();
    }
    return static_cast<int>(ledger_.write_error);
}

void Drain::resume() {
    ledger_.replay();
    follows_killed_round_ = ledger_.draining != 0;
    if (ledger_.draining) files_.repair();

    ledger_.draining = 0;
}

Drain::Files Drain::take_over() {
    resume();
    if (files_.are_whole()) return Files::whole;
    return split() ? Files::cut_short : Files::unwritable;
}

uint64_t Drain::latest_possible_time() const {
    if (clock_) return ledger_.heartbeat.counter;
    // Readers keep time in signed nanoseconds.
    const auto origin = static_cast<uint64_t>(larger<int64_t>(static_cast<int64_t>(ledger_.origin), 0));
    const uint64_t seconds = (INT64_MAX - origin) / clock::one_second;
    return smaller<uint64_t>(seconds, INT64_MAX / ledger_.frequency) * ledger_.frequency;
}

void Drain::finish() {
    pool_.header().closed.store(1);
    pool_.wake_writers();
    flush();
    files_.release_space();
    ledger_.draining = 1;
    record_losses(latest_possible_time());
    ledger_.draining = 0;
}

uint32_t Drain::collect(bool everything) {
    const SharedWord& next_sequence = pool_.header().next_sequence;
    const uint32_t first_late = next_sequence.load();
    uint32_t count = 0;
    for (uint32_t index = 0, chunks = pool_.geometry().chunk_count(); index < chunks; ++index) {
        BRAID_STEP_(scanning);
        // Pairs with the writer's seal: the length read after it is final.
        const uint32_t state = pool_.state(index).load(__ATOMIC_ACQUIRE);
        bool finished = (state & ChunkState::sealed) != 0;
        if (!finished && (!everything || state == ChunkState::free)) continue;
        // No code runs when a thread ends or its process is killed, so the recorder checks whether the thread
        // still exists.
        if (!finished && !(state & ChunkState::foreign) && pid_namespace_matches_) {
            finished = !thread_exists(state >> ChunkState::thread_shift);
        }
        const Pool::Chunk chunk = pool_.chunk(index);
        Ledger::Pending pending{
            0, 0, index, smaller(chunk.header->committed.load(__ATOMIC_ACQUIRE), chunk.size), finished};
        if (!finished && pending.committed <= first_undrained(ledger_.progress()[index])) continue;
        pending.sequence = chunk.header->sequence;
        // A chunk that was leased during this scan waits for the next round. Otherwise it could be written
        // before the same thread's previous chunk.
        if (pending.sequence - first_late < next_sequence.load() - first_late) continue;
        pending.order = next_time(pool_, ledger_, pending);
        ledger_.pending()[count++] = pending;
    }
    return count;
}

uint32_t Drain::round(bool everything) {
    ledger_.draining = 1;
    pool_.header().heartbeat.add(1);
    everything = everything ||
                 clock::system_time(CLOCK_MONOTONIC_RAW) - ledger_.recorded.monotonic_raw >= flush_interval;
    if (everything) pid_namespace_matches_ = pid_namespace() == ledger_.pid_namespace;

    // The clock is read after the lengths, so no collected event is later, and a break shows before any event
    // from beyond it is written.
    uint32_t count = collect(everything);
    Window window{ledger_.earliest_time, latest_possible_time()};
    uint64_t previous_round = clock_ && !follows_killed_round_ ? ledger_.heartbeat.counter : 0;
    follows_killed_round_ = false;
    if (clock_) {
        clock::Sample now = clock::take_sample(*clock_);
        const clock::Disturbance disturbance =
            clock::compare_samples(*clock_, ledger_.frequency, ledger_.recorded, ledger_.heartbeat, now);
        if (disturbance.breaks) {
            count = collect(true);
            now = clock::take_sample(*clock_);
            cross_break(count, now);
            previous_round = 0;
        }
        if (everything || disturbance.breaks || (disturbance.reason && !disturbance.drifts))
            record_sample(now);
        if (disturbance.reason) record_disturbance(now, disturbance);
        ledger_.heartbeat = now;
        // Counters on different processors may differ by a little.
        window = {ledger_.earliest_time, now.counter + ledger_.frequency / 1000};
    }

    sort_pending(ledger_.pending(), count);
    for (uint32_t place = 0; place < count; ++place) {
        const Ledger::Pending& pending = ledger_.pending()[place];
        drain_chunk(pending, window, false);
        if (pending.finished) free_chunk(pending.index);
        if (place % 16 == 15 || place + 1 == count) pool_.wake_writers();
    }
    // Threads go on losing events during a round. A reading far from its start is from beyond a break.
    const uint64_t start = latest_possible_time();
    const uint64_t end = clock_ ? clock_->read() : start;
    record_losses(end - start < ledger_.frequency ? end : start, previous_round);
    ledger_.draining = 0;
    return count;
}

bool Drain::drain_chunk(const Ledger::Pending& pending, Window window, bool only_old) {
    const Pool::Chunk chunk = pool_.chunk(pending.index);
    Ledger::Progress& progress = ledger_.progress()[pending.index];
    for (uint32_t begin = 0; (begin = first_undrained(progress)) < pending.committed;) {
        const bool is_full = ledger_.trace_size_limit && ledger_.trace_size >= ledger_.trace_size_limit;
        if (is_full || ledger_.stream_count == most_streams) split();
        if (only_old) window.earliest = larger<uint64_t>(window.earliest, progress.last_time);
        const Run run = walk_events(pool_, ledger_, files_, chunk.bytes(), begin, pending.committed, window);

        if (run.end > begin) {
            const auto advance = [&](Aligned64& tally) {
                Transaction transaction(ledger_);
                transaction.set(progress.drained, run.end);
                transaction.set(progress.last_time, run.last_time);
                transaction.set(ledger_.latest_time, larger<uint64_t>(ledger_.latest_time, run.last_time));
                transaction.add(tally, run.events);
                return transaction;
            };
            PacketHeader header{.begin_time = run.first_time,
                                .end_time = run.last_time,
                                .process = chunk.header->process,
                                .thread = chunk.header->thread};
            header.stream = files_.choose_stream(run.first_time, header.thread);
            Transaction recorded = advance(ledger_.events);
            if (run.undeclared || header.stream == most_streams ||
                !files_.append(header, chunk.bytes() + begin, run.end - begin, recorded)) {
                advance(ledger_.unreported).commit();
            }
        }
        if (only_old && run.stop != Run::Stop::end) return false;
        if (run.stop == Run::Stop::outside_window || run.stop == Run::Stop::damage) {
            Transaction transaction(ledger_);
            transaction.set(progress.drained, run.after);
            transaction.add(ledger_.unreported, 1);
            transaction.add(ledger_.damaged_chunks, run.stop == Run::Stop::damage);
            transaction.commit();
        }
    }
    return true;
}

/// The stores are ordered so that a kill between any two of them cannot make the chunk's events be drained
/// again.
void Drain::free_chunk(uint32_t index) {
    pool_.chunk(index).header->committed.store(0);
    pool_.chunk(index).header->pid_namespace.store(0);
    BRAID_STEP_(emptied);
    ledger_.progress()[index] = {};
    // Pairs with the exchange by which a writer takes the chunk.
    pool_.state(index).store(ChunkState::free);
}

bool Drain::split() {
    if (!next_trace(ledger_.frequency, static_cast<int64_t>(ledger_.origin), ledger_.earliest_time))
        return false;
    if (clock_) record_sample(ledger_.heartbeat);
    return true;
}

bool Drain::next_trace(uint64_t frequency, int64_t origin, uint64_t earliest_time) {
    if (!files_.begin_trace(frequency, origin, earliest_time)) return false;
    if (callback_) callback_(context_);
    return true;
}

/// Gives the old trace the events from before the break, and starts one whose clock puts the rest after them.
void Drain::cross_break(uint32_t count, const clock::Sample& now) {
    const clock::Sample before = ledger_.heartbeat;
    const uint64_t old_frequency = ledger_.frequency;
    const uint64_t awake = now.monotonic_raw - before.monotonic_raw;
    Window old{ledger_.earliest_time, before.counter + clock::to_ticks(awake, old_frequency)};
    // If the counter went back to before the last flush, an event's time shows which side of the break it is
    // on.
    if (now.counter < ledger_.recorded.counter)
        old.earliest = larger<uint64_t>(old.earliest, now.counter + 1);

    Ledger::Pending* pending = ledger_.pending();
    for (uint32_t place = 0; place < count; ++place) {
        pending[place].order = pool_.chunk(pending[place].index).header->thread;
    }
    sort_pending(pending, count);
    bool crossed = false;
    for (uint32_t place = 0; place < count; ++place) {
        const bool same_thread = place > 0 && pending[place].order == pending[place - 1].order;
        crossed = (same_thread && crossed) || !drain_chunk(pending[place], old, true);
    }
    record_losses(before.counter);

    const uint64_t measured = clock::find_frequency(*clock_);
    const uint64_t frequency = measured ? measured : old_frequency;
    const uint64_t since_flush = now.monotonic_raw - ledger_.recorded.monotonic_raw;
    const uint64_t earliest =
        time_before(now.counter, 2 * clock::to_ticks(since_flush + clock::one_second, frequency));
    uint64_t first = now.counter;
    for (uint32_t place = 0; place < count; ++place) {
        pending[place].order = next_time(pool_, ledger_, pending[place]);
        if (pending[place].order > earliest) first = smaller<uint64_t>(first, pending[place].order);
    }

    const auto old_time = [&](uint64_t counter) {
        return ledger_.origin + clock::to_nanoseconds(counter, old_frequency);
    };
    const uint64_t by_system_clock = old_time(before.counter) + (now.boottime - before.boottime);
    // Each offset is rounded to a tick in the metadata, and other readers convert through floating point.
    const uint64_t rounding = clock::to_nanoseconds(2, smaller(frequency, old_frequency)) + 2000;
    const uint64_t in_order = old_time(larger<uint64_t>(ledger_.latest_time, ledger_.recorded.counter)) +
                              rounding + clock::to_nanoseconds(now.counter - first, frequency);
    const uint64_t origin = larger(by_system_clock, in_order) - clock::to_nanoseconds(now.counter, frequency);
    next_trace(frequency, static_cast<int64_t>(origin), earliest);
}

}  // namespace braid::recording
