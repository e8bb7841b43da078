#include "record/etm/lost_turns.hpp"

#include <algorithm>
#include <utility>

#include "base/sort_stably.hpp"
#include "recording/system.hpp"

namespace braid::record {
namespace {

/// Far longer than the driver takes to leave a sink, with interrupts off.
constexpr std::uint64_t longest_stop = 20 * recording::millisecond;

}  // namespace

void LostTurns::add(std::string_view records) {
    using enum Step::Kind;
    for (RecordView record; !(record = take_record(records)).bytes.empty();) {
        Step::Kind kind = run;
        if (record.type() == kernel_abi::auxtrace_record) {
            records.remove_prefix(static_cast<std::size_t>(record.at<TraceDataRecord>(0).size));
            continue;
        }
        if (record.type() == PERF_RECORD_ITRACE_START) kind = start;
        if (record.type() == PERF_RECORD_EXIT) kind = stop;
        if (record.type() == PERF_RECORD_AUX) kind = record.at<AuxRecord>(0).size != 0 ? load : pause;
        if (record.type() == PERF_RECORD_SWITCH)
            kind = record.at<perf_event_header>(0).misc & PERF_RECORD_MISC_SWITCH_OUT ? stop : switch_in;
        const RecordOrigin origin = record.origin();
        if (kind != run || record.type() == PERF_RECORD_FORK)
            steps_.push_back({origin.time, origin.processor, origin.thread, kind});
    }
}

std::vector<std::uint64_t> LostTurns::take(std::uint64_t until) {
    sort_stably(steps_, &Step::time);
    const auto end = std::ranges::lower_bound(steps_, until, {}, &Step::time);
    std::for_each(steps_.begin(), end, [this](const Step& step) { follow(step); });
    steps_.erase(steps_.begin(), end);
    if (until == UINT64_MAX) settle_doubt({});
    return std::exchange(losses_, {});
}

/// `user` still has the sink. That clears the doubt if it never let go.
void LostTurns::settle_doubt(const Processor& user) {
    const std::optional<std::uint64_t> doubt = std::exchange(doubt_, std::nullopt);
    if (doubt && (user.state != Processor::State::stopping || user.stopped_at > *doubt))
        losses_.push_back(*doubt);
}

void LostTurns::stop(Processor& processor, const Step& step) {
    if (processor.state == Processor::State::off || processor.state == Processor::State::stopping) return;
    processor.state = Processor::State::stopping;
    processor.thread = step.thread;
    processor.stopped_at = step.time;
    // A thread by itself may have run nothing that is traced.
    bool had_company = false;
    for (const auto& [number, other] : processors_) {
        if (other.state == Processor::State::running) return;
        had_company |= &other != &processor && other.thread != processor.thread &&
                       other.stopped_at + longest_stop > processor.started_at;
    }
    if (!had_company) return;
    settle_doubt({});
    doubt_ = step.time;
}

void LostTurns::follow(const Step& step) {
    using enum Processor::State;
    Processor& processor = processors_[step.processor];
    switch (step.kind) {
        case Step::Kind::start:
            processor = {starting, step.thread, step.time, processor.stopped_at};
            return;
        case Step::Kind::switch_in:
            // Threads of one family take over each other's events, and the trace goes on.
            if (processor.state == stopping) settle_doubt(processor);
            [[fallthrough]];
        case Step::Kind::run:
            if (processor.state != off) processor.state = running;
            return;
        case Step::Kind::stop:
            return stop(processor, step);
        case Step::Kind::load:
        case Step::Kind::pause:
            settle_doubt(processor);
            processor.state = off;
            processor.stopped_at = step.time;
            for (auto& [number, other] : processors_) {
                if (other.state != starting) other.state = off;
            }
    }
}

}  // namespace braid::record
