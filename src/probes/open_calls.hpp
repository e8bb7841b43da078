#pragma once

#include <unordered_map>

#include "probes/probe_samples.hpp"

namespace braid::probes {

/// Pairs the entries and exits of probed functions, which it must see in order of time. A call is known by
/// its stack pointer and its return address, which a tail call leaves as they are.
class OpenCalls {
public:
    /// `is_off` has an element for each place.
    OpenCalls(const ProbePlan& plan, const std::vector<bool>& is_off, ProbeSamples& samples)
        : plan_(plan), is_off_(is_off), samples_(samples) {}

    void see(const ProbeHit& hit);

    /// The calls that are open now will get no end, since another call's could be taken for it.
    void forget_all();
    void end_thread(std::uint32_t process, std::uint32_t thread);
    void end_program(std::uint32_t process) { processes_.erase(process); }

private:
    using Key = std::pair<std::uint64_t, std::uint64_t>;

    struct Call {
        /// Its function, and those that it has jumped to: the place and the instance of each.
        std::vector<std::pair<std::size_t, std::uint64_t>> spans;
        /// The places that it is in now, or is jumping to.
        std::vector<std::size_t> places;
        /// The place that it has left, while it is jumping.
        std::optional<std::size_t> jumped_from;
    };
    /// A span as the reader will have it on its thread's stack.
    struct Nested {
        Key key;
        std::uint64_t instance = 0;
        std::uint64_t frame = 0;
        /// An exception was caught above it.
        bool is_left = false;
    };
    struct Process {
        std::map<Key, Call> calls;
        std::unordered_map<std::uint32_t, std::vector<Nested>> threads;
        bool has_main_thread = true;
    };

    void enter(Process& process, const ProbeHit& hit);
    void leave(Process& process, const ProbeHit& hit, const PlacedSite& site);
    static void unwind(Process& process, const ProbeHit& hit);
    /// Gives the frame that puts a new span inside just those that are still its callers.
    static std::uint64_t nest(Process& process, const ProbeHit& hit, std::uint64_t instance);

    const ProbePlan& plan_;
    const std::vector<bool>& is_off_;
    ProbeSamples& samples_;
    std::unordered_map<std::uint32_t, Process> processes_;
    std::uint64_t last_instance_ = 0;
};

}  // namespace braid::probes
