#include <braid/coresight/decoder.hpp>
#include <braid/error.hpp>

#include <condition_variable>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "coresight/chunker.hpp"

// Each thread decodes whole chunks. It needs each source's state at the chunk's start, which only the chunk
// before can give for certain. So it guesses: it decodes from a recent synchronisation point up to the chunk,
// and goes on. When the true state arrives it compares the two, and decodes again in the rare case that they
// differ. A source that offers no such point is instead run ahead, without output, so that the next chunk
// need not wait for ours.

namespace braid::coresight {
namespace {

using SourceState = std::shared_ptr<const SourceDecoder>;

struct Job {
    struct Handover {
        std::shared_future<SourceState> before;
        std::promise<SourceState> after;
    };

    Chunk chunk;
    std::vector<Handover> handovers;  ///< One for each of the chunk's sources
    std::future<void> turn;
    std::promise<void> done;
};

/// What the threads share.
class Schedule {
public:
    Schedule(const Layout& layout, Bytes capture, std::size_t chunk_size, std::size_t at_once)
        : sources(layout), chunker_(layout.framing, sources, capture, chunk_size), free_places_(at_once) {
        for (std::size_t id = 0; id < source_limit; ++id) {
            if (sources.lists(id)) start_source(id);
        }
        std::promise<void> first;
        last_done_ = first.get_future();
        first.set_value();
    }

    /// `holds_place` says that the caller did not free the place of its last job. `room` is an old chunk's
    /// body, whose pages need not be faulted in again.
    std::optional<Job> next_job(bool holds_place, StoredRuns room) {
        std::unique_lock lock(mutex_);
        free_places_ += holds_place;
        place_freed_.wait(lock, [&] { return free_places_ != 0 || failure_; });
        Job job;
        job.chunk.body = std::move(room);
        if (failure_ || !chunker_.cut(job.chunk)) {
            place_freed_.notify_all();
            return std::nullopt;
        }
        --free_places_;
        for (const Chunk::Member& member : job.chunk.members) {
            if (!states_[member.source].valid()) start_source(member.source);
            Job::Handover& handover = job.handovers.emplace_back();
            handover.before = std::exchange(states_[member.source], handover.after.get_future().share());
        }
        job.turn = std::exchange(last_done_, job.done.get_future());
        return job;
    }

    /// Lets another job start, while the caller's waits for its turn.
    void free_place() {
        const std::lock_guard lock(mutex_);
        ++free_places_;
        place_freed_.notify_one();
    }

    /// The job's broken promises then release every thread that waits on it.
    void fail() {
        const std::lock_guard lock(mutex_);
        if (!failure_) failure_ = std::current_exception();
        place_freed_.notify_all();
    }

    /// Call when the threads have ended.
    Statistics finish(Consumer& consumer, std::uint64_t size) {
        if (failure_) std::rethrow_exception(failure_);
        Workspace workspace;
        workspace.elements.connect([&](std::span<const Element> batch) { consumer.take(batch); });
        for (const std::shared_future<SourceState>& state : states_) {
            if (state.valid()) state.get()->clone()->finish(workspace, size);
        }
        workspace.elements.flush();
        consumer.commit();
        chunker_.count_bytes(statistics);
        return statistics;
    }

    const SourceTable sources;
    Statistics statistics;  ///< Belongs to the job whose turn it is

private:
    void start_source(std::size_t id) {
        std::promise<SourceState> initial;
        states_[id] = initial.get_future().share();
        initial.set_value(sources.make_decoder(id, Depth::elements));
    }

    std::mutex mutex_;
    Chunker chunker_;
    std::size_t free_places_;
    std::condition_variable place_freed_;
    std::array<std::shared_future<SourceState>, source_limit> states_;
    std::future<void> last_done_;
    std::exception_ptr failure_;
};

class Worker {
public:
    Worker(Schedule& schedule, Consumer& consumer) : schedule_(schedule), consumer_(consumer) {
        workspace_.elements.connect([this](std::span<const Element> batch) { deliver(batch); });
    }

    void run() {
        std::optional<Job> job;
        try {
            while (
                (job = schedule_.next_job(holds_place_, job ? std::move(job->chunk.body) : StoredRuns()))) {
                job_ = &*job;
                work();
            }
        } catch (...) {
            schedule_.fail();
        }
    }

private:
    enum class Output { muted, unconfirmed, wrong, confirmed };

    void work() {
        const std::vector<Chunk::Member>& members = job_->chunk.members;
        output_ = Output::muted;
        starts_.assign(members.size(), nullptr);
        for (std::size_t index = 0; index < members.size(); ++index) {
            starts_[index] = members[index].lead_in.runs.empty() ? run_ahead(index) : guess(members[index]);
        }
        workspace_.elements.flush();

        output_ = Output::unconfirmed;
        decode();
        // A thread whose turn has come goes straight on, with its blocks still in the processor's cache.
        const bool must_wait =
            job_->turn.valid() && job_->turn.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
        if (must_wait) schedule_.free_place();
        holds_place_ = !must_wait;
        if (output_ == Output::unconfirmed) confirm();
        if (output_ == Output::wrong) {
            consumer_.discard();
            output_ = Output::confirmed;
            decode();
        }
        for (std::size_t index = 0; index < members.size(); ++index) {
            if (members[index].lead_in.runs.empty()) continue;
            job_->handovers[index].after.set_value(std::move(decoders_[members[index].source]));
        }

        commit();
        for (const Chunk::Member& member : members) {
            Statistics::Counts& total = schedule_.statistics.sources[member.source];
            total.packets += workspace_.statistics.sources[member.source].packets;
            total.unsynchronised_bytes += workspace_.statistics.sources[member.source].unsynchronised_bytes;
        }
        job_->done.set_value();
    }

    SourceState guess(const Chunk::Member& member) {
        std::unique_ptr<SourceDecoder> decoder =
            schedule_.sources.make_decoder(member.source, Depth::elements);
        for (const Run& run : member.lead_in.runs) {
            decoder->push(run, workspace_);
        }
        return decoder;
    }

    /// Returns the true state at the start.
    SourceState run_ahead(std::size_t index) {
        Job::Handover& handover = job_->handovers[index];
        std::unique_ptr<SourceDecoder> decoder = handover.before.get()->clone();
        for (const Run& run : job_->chunk.body.runs) {
            if (run.source == job_->chunk.members[index].source) decoder->push(run, workspace_);
        }
        handover.after.set_value(std::move(decoder));
        return handover.before.get();
    }

    void decode() {
        workspace_.statistics = {};
        for (std::size_t index = 0; index < starts_.size(); ++index) {
            decoders_[job_->chunk.members[index].source] = starts_[index]->clone();
        }
        for (const Run& run : job_->chunk.body.runs) {
            if (output_ == Output::wrong) break;
            workspace_.trim_block_cache();
            decoders_[run.source]->push(run, workspace_);
        }
        workspace_.elements.flush();
    }

    /// Waits for the true states, and replaces the guesses with them.
    void confirm() {
        output_ = Output::confirmed;
        for (std::size_t index = 0; index < starts_.size(); ++index) {
            const SourceState truth = job_->handovers[index].before.get();
            if (!truth->same_state(*starts_[index])) output_ = Output::wrong;
            starts_[index] = truth;
        }
    }

    void deliver(std::span<const Element> batch) {
        if (output_ == Output::muted || output_ == Output::wrong || consumer_.take(batch)) return;
        if (output_ == Output::unconfirmed) confirm();
        if (output_ == Output::confirmed) commit();
    }

    void commit() {
        if (job_->turn.valid()) job_->turn.get();
        consumer_.commit();
    }

    Schedule& schedule_;
    Consumer& consumer_;
    Workspace workspace_;
    Job* job_ = nullptr;
    Output output_ = Output::muted;
    bool holds_place_ = false;
    std::vector<SourceState> starts_;
    std::array<std::unique_ptr<SourceDecoder>, source_limit> decoders_;
};

}  // namespace

Statistics decode_in_parallel(const Layout& layout, std::span<const std::uint8_t> capture,
                              std::span<Consumer* const> consumers, const Parallelism& parallelism) {
    if (consumers.empty() || parallelism.chunk_size == 0)
        throw Error("a parallel decode needs a consumer and a chunk size");
    Schedule schedule(layout, capture, parallelism.chunk_size,
                      parallelism.at_once != 0 ? parallelism.at_once : consumers.size());
    {
        std::vector<std::jthread> threads;
        for (Consumer* consumer : consumers.subspan(1)) {
            threads.emplace_back([&schedule, consumer] { Worker(schedule, *consumer).run(); });
        }
        Worker(schedule, *consumers[0]).run();
    }
    return schedule.finish(*consumers[0], capture.size());
}

}  // namespace braid::coresight
