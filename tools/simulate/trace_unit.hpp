#pragma once

#include <memory>

#include "base/bytes.hpp"
#include "simulate/execution.hpp"

namespace braid::simulate {

enum class Protocol : std::uint8_t { etm4, ete, ptm };

struct UnitOptions {
    Protocol protocol = Protocol::etm4;
    bool context_ids = true;
    bool timestamps = true;
    bool return_stack = false;
    /// These two are only for ETMv4 and ETE.
    bool branch_broadcast = false;
    /// The fewest cycles that a count is written for; 0 for no counts.
    std::uint32_t cycle_threshold = 0;
};

struct Register {
    const char* name;
    std::uint32_t value;
};

/// The registers that describe such a unit, in the order of perf's AUXTRACE_INFO.
std::vector<Register> registers_of(const UnitOptions& options, std::uint8_t trace_id);

/// Writes the packets of a trace unit.
class TraceUnit {
public:
    virtual ~TraceUnit() = default;

    /// Lets a decoder start here. Call it between blocks, with the place of the next.
    virtual void synchronise(Place place, std::uint32_t thread) = 0;

    /// Tracing begins or resumes. The first call synchronises too.
    virtual void start(Place place, std::uint32_t thread) = 0;

    /// `block` ran, and `next` comes after it.
    virtual void run(const Block& block, Place next) = 0;

    /// Tracing stops for a system call or an interrupt after `last`, which was given to `run`.
    virtual void enter_kernel(const Block& last, Place next) = 0;

    virtual void timestamp(std::uint64_t ticks) = 0;

    /// Writes the branch outcomes that wait to fill a packet.
    virtual void flush() = 0;

    const std::vector<std::uint8_t>& bytes() const { return bytes_; }
    void forget_bytes() { bytes_.clear(); }

protected:
    explicit TraceUnit(const UnitOptions& options) : options_(options) {}

    void put(std::uint64_t value, unsigned size = 1);
    /// Seven bits a byte, as many as differ from the last timestamp, or `least_size` bytes.
    void put_timestamp(std::uint64_t ticks, unsigned least_size);
    /// Keeps the return stack for a taken branch, and says whether it predicted the target.
    bool predict(const Block& block, Place next);

    UnitOptions options_;
    std::vector<Place> returns_;
    std::uint64_t last_timestamp_ = 0;

private:
    std::vector<std::uint8_t> bytes_;
};

std::unique_ptr<TraceUnit> make_ptm_unit(const UnitOptions& options);

/// Appends `bytes` to `frames` as the formatter's 16-byte frames, and pads the last.
void add_frames(std::vector<std::uint8_t>& frames, std::uint8_t trace_id, Bytes bytes);

}  // namespace braid::simulate
