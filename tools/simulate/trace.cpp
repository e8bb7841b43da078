#include "simulate/trace.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "simulate/etm4.hpp"

namespace braid::simulate {
namespace {

constexpr std::uint64_t switch_time = 100;

class Processor {
public:
    Processor(unsigned number, const Execution& execution, Trace& trace)
        : execution_(execution), options_(trace.options), trace_(trace), chunk_{.cpu = number} {}

    std::uint64_t time() const { return time_; }

    void run(const Stretch& stretch, std::uint32_t id_offset, std::uint64_t earliest) {
        const std::uint32_t thread = execution_.threads[stretch.thread] + id_offset;
        if (thread != chunk_.thread) switch_out();
        time_ = std::max(time_ + 1, earliest);
        if (!unit_) switch_in(execution_.threads.front() + id_offset, thread);

        unit_->start(execution_.blocks[stretch.blocks.front()].start(), thread);
        stamp();
        for (std::size_t index = 0; index < stretch.blocks.size(); ++index) {
            const Block& block = execution_.blocks[stretch.blocks[index]];
            const bool is_last = index + 1 == stretch.blocks.size();
            const Place next = is_last ? stretch.next : execution_.blocks[stretch.blocks[index + 1]].start();
            unit_->run(block, next);
            time_ += block.instructions.size();
            trace_.instructions += block.instructions.size();
            // A unit knows where it is only at the instructions that it traces.
            if (!is_last && block.ending != Ending::plain) add_periodic_packets(next);
        }
        if (stretch.stop != Stretch::Stop::untraced_code)
            unit_->enter_kernel(execution_.blocks[stretch.blocks.back()], stretch.next);
        stamp();
        if (stretch.stop == Stretch::Stop::interrupt) switch_out();
    }

    void switch_out() {
        if (!unit_) return;
        unit_->flush();
        chunk_.end_time = time_ + 1;
        Chunk& chunk = trace_.chunks.emplace_back(chunk_);
        // Sinks pad what they flush. Without that, perf stops before its decoder has given the last elements.
        if (options_.raw) {
            chunk.bytes = unit_->bytes();
            chunk.bytes.resize((chunk.bytes.size() + 79) / 64 * 64, 0x70);  // Ignore packets
        } else {
            add_frames(chunk.bytes, trace_id_of(chunk.cpu), unit_->bytes());
            chunk.bytes.resize(chunk.bytes.size() + 16);
        }
        trace_.size += chunk.bytes.size();
        unit_.reset();
        time_ += switch_time;
    }

private:
    void switch_in(std::uint32_t process, std::uint32_t thread) {
        unit_ = options_.unit.protocol == Protocol::ptm ? make_ptm_unit(options_.unit)
                                                        : std::make_unique<Etm4Unit>(options_.unit);
        chunk_.process = process;
        chunk_.thread = thread;
        chunk_.start_time = time_ - 1;
        last_sync_ = 0;
    }

    void add_periodic_packets(Place next) {
        if (unit_->bytes().size() - last_sync_ >= options_.sync_period) {
            last_sync_ = unit_->bytes().size();
            unit_->synchronise(next, chunk_.thread);
            stamp();
        } else if (time_ - last_stamp_ >= options_.timestamp_period) {
            stamp();
        }
    }

    void stamp() {
        last_stamp_ = time_;
        if (options_.unit.timestamps) unit_->timestamp(time_);
    }

    const Execution& execution_;
    const TraceOptions& options_;
    Trace& trace_;
    std::unique_ptr<TraceUnit> unit_;
    Chunk chunk_;
    std::uint64_t time_ = 0;
    std::uint64_t last_stamp_ = 0;
    std::size_t last_sync_ = 0;
};

/// Returns when the last thread ends.
std::uint64_t schedule(const Execution& execution, const Repetition& repetition, Trace& trace) {
    struct Thread {
        std::uint64_t time = 0;
        unsigned interrupts = 0;
    };
    std::vector<Thread> threads(execution.threads.size());
    std::vector<Processor> processors;
    processors.reserve(trace.options.cpus);
    for (unsigned cpu = 0; cpu < trace.options.cpus; ++cpu) {
        processors.emplace_back(cpu, execution, trace);
    }
    std::uint64_t end = 0;
    for (const Stretch& stretch : execution.stretches) {
        Thread& thread = threads[stretch.thread];
        Processor& processor = processors[(stretch.thread + thread.interrupts) % processors.size()];
        processor.run(stretch, repetition.id_offset,
                      std::max(thread.time, stretch.time + repetition.time_offset));
        thread.time = processor.time();
        thread.interrupts += stretch.stop == Stretch::Stop::interrupt;
        end = std::max(end, thread.time);
    }
    for (Processor& processor : processors) {
        processor.switch_out();
    }
    return end;
}

}  // namespace

Trace encode(const Execution& execution, const TraceOptions& options) {
    if (options.cpus < 1 || options.cpus > 48) throw UsageError("the number of CPUs must be from 1 to 48");
    if (options.unit.protocol == Protocol::ptm && execution.is_64_bit)
        throw UsageError("PTM cannot trace an aarch64 program; choose etm4 or ete");
    if (options.raw && options.unit.protocol != Protocol::ete)
        throw UsageError("only ETE has a buffer without frames; choose that protocol");
    if (execution.stretches.empty()) throw Error("the program executed nothing");

    const auto [lowest_id, highest_id] = std::ranges::minmax(execution.threads);
    Trace trace{.options = options};
    Repetition repetition;
    do {
        trace.repetitions.push_back(repetition);
        repetition.time_offset = schedule(execution, repetition, trace) + switch_time - execution.start_time;
        repetition.id_offset += highest_id - lowest_id + 1;
    } while (trace.size < options.least_size);
    std::ranges::sort(trace.chunks, {},
                      [](const Chunk& chunk) { return std::pair(chunk.end_time, chunk.cpu); });
    return trace;
}

}  // namespace braid::simulate
