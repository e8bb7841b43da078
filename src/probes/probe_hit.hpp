#pragma once

#include "probes/probe_plan.hpp"
#include "record/kernel/perf_file.hpp"

namespace braid::probes {

/// The probe as `uprobe_events` takes it, with the fetches that ProbeHit reads.
std::string define_site(const ProbePlan& plan, std::size_t index);

/// One firing of a probe: a view of the kernel's sample.
struct ProbeHit {
    /// Throws CutShort.
    ProbeHit(const ProbePlan& plan, Bytes sample, bool has_chain);

    struct Argument {
        /// Extended to 64 bits as its field's type says. A real is a `double`.
        std::uint64_t number = 0;
        std::string_view text;
        bool is_cut = false;
    };
    /// One for each field of its place. Throws CutShort.
    std::vector<Argument> arguments() const;

    record::RecordOrigin origin;
    /// Eight bytes for each entry.
    Bytes chain;
    const PlacedSite* site = nullptr;
    const Place* place = nullptr;
    /// What is added to the addresses of its file, in this process.
    std::uint64_t bias = 0;
    /// The stack pointer at the function's entry. Go moves its stacks, so there it is the goroutine and the
    /// depth in its stack.
    std::uint64_t frame = 0;
    std::uint64_t return_address = 0;
    std::uint64_t operand = 0;

private:
    Bytes raw_;
    std::size_t arguments_at_ = 0;
};

}  // namespace braid::probes
