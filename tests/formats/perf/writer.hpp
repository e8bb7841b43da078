#pragma once

#include <optional>

#include "formats/tracepoint/kernel.hpp"
#include "simulate/perf_layout.hpp"

namespace braid::test {

/// Writes a perf.data. Event number N has the ID 100 + N, and thread N belongs to process 40.
class PerfWriter {
public:
    struct Event {
        std::uint32_t type = 0;
        std::uint64_t config = 0;
        /// Beyond IDENTIFIER, IP, TID, TIME and CPU, which every event has.
        std::uint64_t sample_type = 0;
        std::uint64_t read_format = 0;
        std::uint64_t registers = 0;
        /// PERF_SAMPLE_BRANCH_ANY by default.
        std::uint64_t branch_kinds = 1 << 3;
    };
    struct Place {
        std::uint64_t time = 0;
        int tid = 41;
        int cpu = 0;
        std::size_t event = 0;
    };

    PerfWriter(Abi abi, std::vector<Event> events) : abi_(abi), events_(std::move(events)) {}
    static Event tracepoint(Kernel::Id id);

    ByteWriter start() const { return ByteWriter(abi_); }
    PerfWriter& record(std::uint32_t type, std::uint16_t misc, std::string_view body);
    /// `rest` is what follows the CPU.
    PerfWriter& sample(const Place& place, std::string_view rest, std::uint64_t ip = 0x1234);
    /// A sample of a tracepoint.
    PerfWriter& hit(const Place& place, std::string_view raw);
    /// A record with a `sample_id`.
    PerfWriter& sideband(std::uint32_t type, std::uint16_t misc, const Place& place, std::string_view body);
    PerfWriter& name(const Place& place, std::string_view name);
    PerfWriter& end_round() { return record(68, 0, ""); }
    /// Replaces the records so far with containers of `type` 81 or 83 that ignore where records end.
    PerfWriter& compress(std::uint32_t type, std::size_t container_size);

    std::string file() const;
    std::string pipe() const;

    std::string records;
    std::uint32_t attribute_size = 128;
    std::optional<int> clock;
    /// Beside or instead of the tracing data, the host name and the architecture.
    std::map<unsigned, std::string> features;

private:
    std::string attribute(const Event& event) const;
    simulate::PerfLayout layout() const;

    Abi abi_;
    std::vector<Event> events_;
};

/// One sample with each field that is not a counter.
PerfWriter every_sample_field(Abi abi);

}  // namespace braid::test
