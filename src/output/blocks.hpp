#pragma once

#include <deque>

#include "base/jobs.hpp"
#include "timeline/keeper.hpp"

namespace braid::output {

/// Formats blocks of events on all cores, and writes them in order. A block has these members:
///
///     size()    about how many bytes its events take
///     format()  on any thread
///     write()   on any thread, for one block at a time; it leaves the block empty
///
/// While this exists, copies of events last until their block is written. Where blocks end depends on the
/// number of jobs, so the output must not.
template <typename Block>
class Blocks {
public:
    Blocks(Jobs& jobs, std::function<std::unique_ptr<Block>()> make)
        : jobs_(jobs), make_(std::move(make)), slots_(jobs.count() == 1 ? 1 : 2 * jobs.count() + 2) {
        take_slot();
    }

    Blocks(const Blocks&) = delete;
    Blocks& operator=(const Blocks&) = delete;

    ~Blocks() {
        // A job may write the block of another.
        for (const std::unique_ptr<Slot>& slot : slots_) {
            if (slot) slot->job.cancel();
        }
    }

    /// The one to fill.
    Block& block() { return *current_->block; }

    /// With its text, it still fits in a second-level cache.
    bool is_full() { return block().size() + keeper_.size() >= 256 << 10; }

    /// Call this or `flush` only once all events of earlier batches are in blocks.
    void pass_on() {
        Slot& slot = *current_;
        slot.kept = keeper_.take();
        slot.job.start([this, &slot] { format_and_write(slot); });
        ++started_;
        take_slot();
    }

    /// Writes all so far.
    void flush() {
        for (std::size_t later = 1; later < slots_.size(); ++later) {
            if (const auto& slot = slots_[(started_ + later) % slots_.size()]) slot->job.finish();
        }
        block().format();
        block().write();
        keeper_.take();
    }

private:
    struct Slot {
        Slot(std::unique_ptr<Block> made, Jobs& jobs) : block(std::move(made)), job(jobs) {}

        std::unique_ptr<Block> block;
        std::vector<timeline::Keeper::Block> kept;
        bool is_formatted = false;
        Job job;
    };

    /// Once a job and all before it have finished, its block is written.
    void take_slot() {
        std::unique_ptr<Slot>& slot = slots_[started_ % slots_.size()];
        if (!slot) {
            auto made = std::make_unique<Slot>(make_(), jobs_);
            const std::lock_guard lock(mutex_);
            slot = std::move(made);
        }
        slot->job.finish();
        slot->kept.clear();
        current_ = slot.get();
    }

    /// No job waits for its turn. The one that is writing takes the blocks that are ready after its own.
    void format_and_write(Slot& own) {
        own.block->format();
        std::unique_lock lock(mutex_);
        own.is_formatted = true;
        if (std::exchange(is_writing_, true)) return;
        for (Slot* next = nullptr; (next = slots_[written_ % slots_.size()].get()) && next->is_formatted;
             ++written_) {
            next->is_formatted = false;
            lock.unlock();
            next->block->write();
            lock.lock();
        }
        is_writing_ = false;
    }

    Jobs& jobs_;
    std::function<std::unique_ptr<Block>()> make_;
    timeline::Keeper keeper_;
    std::vector<std::unique_ptr<Slot>> slots_;
    Slot* current_ = nullptr;
    std::size_t started_ = 0;
    std::mutex mutex_;
    std::size_t written_ = 0;
    bool is_writing_ = false;
};

}  // namespace braid::output
