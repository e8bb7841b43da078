#pragma once

#include "record/etm/filters.hpp"
#include "record/etm/pmu.hpp"
#include "record/options.hpp"

namespace braid::record {

/// How instruction trace will be recorded. The kernel accepts almost anything at first, and then traces
/// nothing, so all that can be checked has been checked by the time that there is a plan.
struct EtmPlan {
    EtmSystem* system = nullptr;
    Pmu pmu;
    EventAttributes attributes;
    std::string filter;

    std::uint64_t buffer_size = 0;
    bool buffer_may_shrink = true;
    /// Each thread has a buffer, rather than each processor.
    bool has_thread_buffers = false;
    bool is_system_wide = false;
    bool bundle = false;

    /// The ETBs, ETFs and ETRs that may get the trace. The kernel reads these only when tracing stops.
    std::vector<std::string> shared_sinks;
    /// A SinkWatch empties them as they fill, and also after each period unless that is 0.
    bool watches_sinks = false;
    std::int64_t flush_period = 0;
    /// The program is held meanwhile. SinkWatch explains both.
    bool holds = false;
    bool keeps_sink = false;

    /// From /proc, if the kernel is traced.
    std::string kernel_symbols;
    std::string kernel_modules;
    std::vector<std::string> warnings;

    /// Threads start and stop using one sink from several processors.
    bool has_racing_threads() const {
        return !shared_sinks.empty() && pmu.units.size() > 1 && !is_system_wide && !has_thread_buffers;
    }
    bool is_flush_due(std::uint64_t elapsed) const {
        return flush_period != 0 && elapsed >= static_cast<std::uint64_t>(flush_period);
    }
    /// What the driver will write to a unit's ETMCR or TRCCONFIGR.
    std::uint32_t configuration(const TraceUnit& unit) const;
};

/// `program` is the file of the command or of `--pid`; empty if there is neither. Throws Error.
EtmPlan plan_etm(const Options& options, const std::string& program);

}  // namespace braid::record
