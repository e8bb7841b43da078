#pragma once

#include "record/etm/system.hpp"
#include "record/etm/trace_unit.hpp"

namespace braid::record {

/// What sysfs says of the kernel's `cs_etm` event source.
struct Pmu {
    /// Where an option lies in the attributes. Linux does not promise that it stays there.
    struct Field {
        unsigned word = 0;
        unsigned low = 0;
        unsigned width = 1;

        bool operator==(const Field&) const = default;
        std::uint64_t mask() const { return ~std::uint64_t{0} >> (64 - width); }
    };

    std::uint32_t type = 0;
    std::map<std::string, Field> fields;
    std::map<std::string, std::uint64_t> sinks;
    /// The kernel's named configurations, and the `configid` of each.
    std::map<std::string, std::uint64_t> configurations;
    std::size_t most_filters = 0;
    /// Of the processors that are online.
    std::vector<TraceUnit> units;
    std::vector<std::uint64_t> offline_processors;

    /// Of the process to trace. Outside it, the kernel silently drops context IDs.
    bool in_first_pid_namespace = true;
    /// False if the kernel is known to lack CONFIG_PID_IN_CONTEXTIDR.
    bool has_threads_in_context_ids = true;

    /// `process` is the one to trace, or 0 for a child. Throws an Error that says what is missing and how to
    /// get it.
    static Pmu read(const std::string& root, pid_t process = 0);
    static bool is_online(const std::string& root, std::uint64_t processor);

    /// 0 if there is no such field.
    std::uint64_t get(const EventAttributes& attributes, const std::string& field) const;
    /// Whether the thread's ID is traced as a virtual context ID, as under a kernel at EL2.
    bool uses_virtual_context_ids() const;
    /// Why the driver cannot give this unit's trace context IDs; empty if it can.
    std::string context_id_problem(const TraceUnit& unit) const;
};

template <typename Map>
std::vector<std::string> keys_of(const Map& map) {
    std::vector<std::string> keys;
    keys.reserve(map.size());
    for (const auto& entry : map) {
        keys.push_back(entry.first);
    }
    return keys;
}

}  // namespace braid::record
