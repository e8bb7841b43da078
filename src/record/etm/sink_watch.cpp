#include "record/etm/sink_watch.hpp"

#include <sys/auxv.h>

#include <algorithm>
#include <utility>

#include "clock/clock.hpp"
#include "recording/system.hpp"

namespace braid::record {
namespace {

using recording::millisecond;
using recording::steady_time;

/// The rest is for the time that the processors take to come.
constexpr double share_to_empty_at = 0.25;
/// The kernel's own threads on a processor wait this long for the keeper to move on.
constexpr std::uint64_t keepers_stay = 20 * millisecond;
constexpr std::uint64_t patience_for_processors = 200 * millisecond;

/// A TRBE needs no hold.
std::vector<int> processors_to_occupy(const EtmPlan& plan) {
    std::vector<int> processors;
    for (const TraceUnit& unit : plan.pmu.units) {
        if (plan.holds && !plan.shared_sinks.empty()) processors.push_back(unit.processor);
    }
    return processors;
}

bool is_pinned(pid_t thread) {
    cpu_set_t allowed;
    return thread > 0 && sched_getaffinity(thread, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) == 1;
}

/// Saves power until the timer's next event, which comes every 100 µs, but stays on the processor.
void doze() {
#ifdef __aarch64__
    if (getauxval(AT_HWCAP) & HWCAP_EVTSTRM) asm volatile("wfe");
#endif
    relax();
}

}  // namespace

SinkWatch::SinkWatch(const EtmPlan& plan, Collector& collector)
    : plan_(plan),
      collector_(collector),
      gauge_(plan, collector.buffers().front().size()),
      occupiers_(processors_to_occupy(plan)),
      largest_backlog_(
          std::min<std::uint64_t>(std::uint64_t(sysconf(_SC_PHYS_PAGES)) * getpagesize() / 16, 256 << 20)) {
    // The thread must never wait for the lock on the address space, whose owner the program may have
    // preempted. So all its memory is mapped now, and the rings' page faults are taken.
    std::size_t area_sizes = 0;
    for (const TraceBuffer& buffer : collector.buffers()) {
        buffer.touch_pages();
        area_sizes += buffer.size();
    }
    for (Harvest* harvest : {&ready_, &collector.harvest()}) {
        harvest->records.reserve(static_cast<std::size_t>(largest_backlog_) * 5 / 4 + area_sizes);
        harvest->records.assign(collector.buffers().front().size() / 2, '\0').clear();
        harvest->mapped_paths.reserve(4 << 20);
        harvest->holds.reserve(64 << 10);
    }
    std::promise<void> started;
    std::future<void> result = started.get_future();
    thread_ = std::jthread(
        [this, started = std::move(started)](const std::stop_token& stop) mutable { run(stop, started); });
    result.get();
}

void SinkWatch::run(const std::stop_token& stop, std::promise<void>& started) {
    try {
        occupiers_.lead();
        if (!occupiers_.processors().empty()) go_to(occupiers_.processors().back());
        if (plan_.keeps_sink && is_real_time())
            std::ranges::for_each(collector_.buffers(), &TraceBuffer::add_keeper);
    } catch (...) {
        return started.set_exception(std::current_exception());
    }
    set_keeper(true);
    emptied_at_ = steady_time();
    leaves_at_ = emptied_at_ + keepers_stay;
    started.set_value();
    while (!stop.stop_requested()) {
        watch_once();
    }
    collector_.stop_tracing();
    set_keeper(false);
}

void SinkWatch::watch_once() {
    const SinkGauge::Level level = gauge_.read();
    const std::uint64_t now = steady_time();
    // Processors may have come back.
    if (plan_.keeps_sink && is_real_time() && !is_keeping()) occupiers_.take_places();
    const bool moves_on = is_keeping() && now >= leaves_at_;
    // Without a hold, each time leaves a hole.
    const bool is_full = level.share >= (plan_.holds ? share_to_empty_at : 2 * share_to_empty_at);
    if (is_full || (plan_.holds && level.is_stopped) || moves_on || plan_.is_flush_due(now - emptied_at_)) {
        // Only the kernel's race stops a sink under the keeper, which it can when that was preempted.
        empty_sinks(moves_on, is_keeping() && level.is_stopped);
    } else {
        collect();
        wait_a_moment(level);
    }
    hand_over();
}

void SinkWatch::collect() {
    collector_.collect(collector_.harvest().records.size() < largest_backlog_);
}

void SinkWatch::wait_a_moment(const SinkGauge::Level& level) const {
    // A sink takes up to a byte in a nanosecond.
    const std::uint64_t safe = std::min(level.room / 2, millisecond);
    if (!is_keeping())
        return std::this_thread::sleep_for(std::chrono::nanoseconds(std::max(safe, millisecond / 20)));
    safe >= millisecond / 5 ? doze() : relax();
}

void SinkWatch::empty_sinks(bool moves_on, bool has_lost) {
    // Processors go offline and come back.
    occupiers_.take_places();
    if (!occupiers_.processors().empty()) go_to(sched_getcpu());
    const std::uint64_t began = clock::system_time(CLOCK_MONOTONIC_RAW);
    const std::uint64_t deadline = steady_time() + patience_for_processors;
    occupiers_.begin(processor_);
    while (!occupiers_.is_complete() && steady_time() < deadline) {
        relax();
    }
    // Events of the whole system never stop by themselves.
    const bool stops_events = plan_.is_system_wide;
    const bool is_held =
        !occupiers_.processors().empty() && occupiers_.is_complete() && (is_real_time() || !stops_events);
    set_keeper(false);
    if (!is_held) collector_.flush();
    if (is_held && stops_events) collector_.set_tracing(false);
    collect();
    if (has_lost) collector_.mark_gap();
    if (is_held && stops_events) collector_.set_tracing(true);
    if (moves_on && is_keeping()) move_on();
    set_keeper(true);
    occupiers_.end();

    // The keeper also moves while the program sleeps.
    if (std::exchange(switches_, collector_.switches()) != collector_.switches() &&
        !occupiers_.processors().empty())
        collector_.harvest().holds.push_back({began, clock::system_time(CLOCK_MONOTONIC_RAW)});
    gauge_.note_emptied();
    emptied_at_ = steady_time();
}

/// A real-time thread that stayed would starve its processor's other work, until the kernel throttled it.
void SinkWatch::move_on() {
    std::vector<int> others = occupiers_.processors();
    std::ranges::rotate(others, std::ranges::upper_bound(others, processor_));
    if (others.size() > 1) others.pop_back();
    // A thread that cannot leave its processor is kept waiting as little as possible.
    const auto free = std::ranges::find_if(others, [&](int processor) {
        return !is_pinned(
            std::ranges::find(collector_.buffers(), processor, &TraceBuffer::processor)->last_thread);
    });
    const int next = free != others.end() ? *free : others.front();
    occupiers_.call(processor_);
    go_to(next);
    leaves_at_ = steady_time() + (free != others.end() ? keepers_stay : keepers_stay / 10);
}

void SinkWatch::go_to(int processor) {
    pin_thread(pthread_self(), processor);
    processor_ = sched_getcpu();
}

void SinkWatch::set_keeper(bool enabled) {
    for (TraceBuffer& buffer : collector_.buffers()) {
        if (buffer.processor == processor_) buffer.set_keeper(enabled);
    }
}

void SinkWatch::hand_over() {
    Harvest& harvest = collector_.harvest();
    const bool is_worth_it =
        harvest.trace_bytes != 0 || !harvest.mapped_paths.empty() || harvest.records.size() >= 16 << 10;
    if (!is_worth_it || is_ready_) return;
    std::swap(harvest, ready_);
    is_ready_ = true;
}

void SinkWatch::deliver(const std::function<void(Harvest&)>& save) {
    if (!is_ready_) return;
    save(ready_);
    is_ready_ = false;
}

void SinkWatch::stop() {
    thread_ = {};
}

}  // namespace braid::record
