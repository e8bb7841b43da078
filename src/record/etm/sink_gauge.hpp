#pragma once

#include "base/descriptor.hpp"
#include "record/etm/plan.hpp"

namespace braid::record {

/// Tells how full the ETBs, ETFs and ETRs are, from their registers in sysfs. They have no interrupt.
class SinkGauge {
public:
    struct Level {
        /// Of the fullest sink that is in use, from 0 to 1.
        double share = 0;
        /// How many more bytes that sink takes.
        std::uint64_t room = UINT64_MAX;

        /// The kernel stopped it to read it, and has yet to release it.
        bool is_stopped = false;
    };

    /// No sink can hand over more than `area_size`.
    SinkGauge(const EtmPlan& plan, std::uint64_t area_size);

    Level read();
    void note_emptied();

private:
    struct Sink {
        Descriptor control, status, read_pointer, write_pointer, size, mode, bus_control;
        /// Only for an ETR whose pages are scattered, so that its pointers say nothing of the level.
        std::uint64_t last_pointer = 0;
        std::uint64_t guessed = 0;
    };

    void read(Sink& sink, std::uint64_t elapsed, Level& level) const;

    std::vector<Sink> sinks_;
    std::uint64_t area_size_;
    std::uint64_t read_at_ = 0;
};

}  // namespace braid::record
