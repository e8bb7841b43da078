#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "record/etm/request.hpp"

namespace braid::record {

enum class Architecture { etm3, ptm, etm4, ete };

/// What one processor's trace unit can do, by its ID registers. They come from sysfs or from the unit itself.
struct TraceUnit {
    std::string name;  ///< For messages: `cpu0`.
    int processor = 0;
    Architecture architecture = Architecture::etm4;
    /// By their names in sysfs: `trcidr0`, `etmccer`.
    std::map<std::string, std::uint32_t> registers;
    /// Linux's `ts_source`: 1 if timestamps are the virtual counter, and -1 if that is not known.
    int timestamp_source = -1;
    /// The part number of a core by Arm; 0 for any other.
    std::uint32_t core_part = 0;

    bool is_version_3() const { return architecture <= Architecture::ptm; }
    std::uint32_t value(const std::string& register_name, std::uint32_t otherwise = 0) const;
    /// `ETMv4.2`
    std::string version() const;
    unsigned minor_version() const;

    bool has_timestamps() const;
    bool has_cycles() const;
    bool has_context_ids() const;
    /// A kernel at EL2 keeps the thread's ID where the virtual machine's would be.
    bool has_virtual_context_ids() const;
    bool has_return_stack() const;
    bool has_branch_broadcast() const;
    /// User from kernel.
    bool can_tell_levels() const;
    unsigned comparator_pairs() const;
    std::uint32_t lowest_cycle_threshold() const;

    /// Throws an Error that names the option, the unit and the ID register.
    void check(const Features& features, std::size_t ranges, std::size_t points) const;
    [[noreturn]] void refuse(const std::string& option, const std::string& reason) const;
    /// The bits of ETMCR or TRCCONFIGR for these features.
    std::uint32_t configuration(const Features& features) const;
};

}  // namespace braid::record
