#pragma once

#include <future>

#include "record/etm/collector.hpp"
#include "record/etm/occupiers.hpp"
#include "record/etm/sink_gauge.hpp"

namespace braid::record {

/// A thread that empties the sinks before they overflow. The kernel reads a shared sink when its last user
/// leaves the processor, so taking every processor for a moment both holds the program and saves its trace.
///
/// With `EtmPlan::keeps_sink`, the thread also stays on a processor as a user of the sink that traces
/// nothing. Otherwise the kernel would empty the sink at any time, and a thread that starts on another
/// processor just then would find it stopped and stay untraced.
class SinkWatch {
public:
    /// The collector is the thread's until `stop`. Throws Error.
    SinkWatch(const EtmPlan& plan, Collector& collector);
    SinkWatch(const SinkWatch&) = delete;
    SinkWatch& operator=(const SinkWatch&) = delete;

    bool is_real_time() const { return occupiers_.is_real_time(); }
    /// Passes on what it has collected since the last call. `save` must leave that empty.
    void deliver(const std::function<void(Harvest&)>& save);
    /// Ends the trace. What `deliver` does not give then is left in the collector.
    void stop();

private:
    void run(const std::stop_token& stop, std::promise<void>& started);
    void watch_once();
    void wait_a_moment(const SinkGauge::Level& level) const;
    void collect();
    void empty_sinks(bool moves_on, bool has_lost);
    /// A keeper that can be preempted would only start the race more often. A last processor is left to the
    /// program, which then has no race to fear.
    bool is_keeping() const {
        return plan_.keeps_sink && is_real_time() && occupiers_.processors().size() > 1;
    }
    void move_on();
    void go_to(int processor);
    void set_keeper(bool enabled);
    void hand_over();

    const EtmPlan& plan_;
    Collector& collector_;
    SinkGauge gauge_;
    Occupiers occupiers_;
    std::uint64_t largest_backlog_;

    /// Where the thread runs, and until when.
    int processor_ = -1;
    std::uint64_t leaves_at_ = 0;
    std::uint64_t emptied_at_ = 0;
    std::uint64_t switches_ = 0;

    /// It is the main thread's while `is_ready_`.
    Harvest ready_;
    std::atomic<bool> is_ready_ = false;
    std::jthread thread_;
};

}  // namespace braid::record
