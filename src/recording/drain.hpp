#pragma once

#include "recording/walk.hpp"

namespace braid::recording {

/// Moves committed events from the pool into CTF files. The recorder, a program that records itself, and
/// recovery all use it, and its whole state is the ledger. It checks everything that it reads in the pool,
/// since the program may have overwritten it, and the work of a round is bounded by the pool's size.
class Drain {
public:
    /// Without a clock, as after a restart, it takes no samples and accepts any time that readers can.
    Drain(const Pool& pool, Ledger& ledger, const clock::Clock* clock, const char* folder)
        : pool_(pool), ledger_(ledger), clock_(clock), files_(ledger, folder) {}

    /// Begins a recording. Returns an errno value.
    int start();
    /// Undoes what a killed drain left half done.
    void resume();
    enum class Files { whole, cut_short, unwritable };
    /// Resumes an abandoned recording. If its files lack their ends, it goes on in a new trace.
    Files take_over();

    /// Drains the sealed chunks, and ten times a second the unfinished ones too. Returns how many it drained.
    uint32_t run() { return round(false); }
    /// Drains all that is committed.
    void flush() { round(true); }
    /// Closes the pool to writers and completes the files.
    void finish();

    /// Continues in a new CTF trace with the same clock.
    bool split();

    /// Called whenever a trace is complete and the next has begun.
    void on_new_trace(void (*callback)(void*), void* context) {
        callback_ = callback;
        context_ = context;
    }

private:
    uint32_t round(bool everything);
    uint64_t latest_possible_time() const;
    uint32_t collect(bool everything);
    /// With `only_old`, stops at the first event that came after a break. Returns whether it reached the end.
    bool drain_chunk(const Ledger::Pending& pending, Window window, bool only_old);
    void free_chunk(uint32_t index);
    void cross_break(uint32_t count, const clock::Sample& now);
    bool next_trace(uint64_t frequency, int64_t origin, uint64_t earliest_time);

    void record_sample(const clock::Sample& sample);
    void record_disturbance(const clock::Sample& now, const clock::Disturbance& disturbance);
    void record_clock_event(uint16_t id, uint64_t time, const void* fields, size_t size);
    /// Earlier calls have recorded all the losses before `counted_until`, which is 0 if that is not known.
    void record_losses(uint64_t now, uint64_t counted_until = 0);
    void record_loss_bound(uint64_t time);

    bool record_loss(PacketHeader header, uint64_t count, Aligned64& tally, uint64_t new_tally);

    const Pool& pool_;
    Ledger& ledger_;
    const clock::Clock* clock_;
    TraceFiles files_;
    void (*callback_)(void*) = nullptr;
    void* context_ = nullptr;
    bool pid_namespace_matches_ = false;
    bool follows_killed_round_ = false;
};

}  // namespace braid::recording
