#include "record/etm/trace_unit.hpp"

#include <algorithm>

#include "base/bits.hpp"
#include "base/error.hpp"

// The fields are those of IHI 0014 (ETMv3), IHI 0035 (PTM) and IHI 0064 (ETMv4).

namespace braid::record {

std::uint32_t TraceUnit::value(const std::string& register_name, std::uint32_t otherwise) const {
    const auto found = registers.find(register_name);
    return found == registers.end() ? otherwise : found->second;
}

unsigned TraceUnit::minor_version() const {
    if (architecture == Architecture::ete) return bits(value("trcdevarch"), 19, 16);
    return bits(value(is_version_3() ? "etmidr" : "trcidr1"), 7, 4);
}

std::string TraceUnit::version() const {
    constexpr const char* families[] = {"ETMv3.", "PTM 1.", "ETMv4.", "ETE 1."};
    return families[static_cast<int>(architecture)] + std::to_string(minor_version());
}

bool TraceUnit::has_timestamps() const {
    return is_version_3() ? bit(value("etmccer"), 22) : bits(value("trcidr0"), 28, 24) != 0;
}

bool TraceUnit::has_cycles() const {
    return is_version_3() || bit(value("trcidr0"), 7);
}

bool TraceUnit::has_context_ids() const {
    return is_version_3() || bits(value("trcidr2"), 9, 5) == 4;
}

bool TraceUnit::has_virtual_context_ids() const {
    return bits(value("trcidr2"), 30, 29) != 0 && bits(value("trcidr2"), 14, 10) >= 4;
}

bool TraceUnit::has_return_stack() const {
    return is_version_3() ? architecture == Architecture::ptm && bit(value("etmccer"), 23)
                          : bit(value("trcidr0"), 9);
}

bool TraceUnit::has_branch_broadcast() const {
    return is_version_3() || bit(value("trcidr0"), 5);
}

bool TraceUnit::can_tell_levels() const {
    return !is_version_3() || minor_version() >= (architecture == Architecture::ptm ? 1U : 5U);
}

unsigned TraceUnit::comparator_pairs() const {
    return bits(value(is_version_3() ? "etmccr" : "trcidr4"), 3, 0);
}

std::uint32_t TraceUnit::lowest_cycle_threshold() const {
    // Early Cortex-A76, A77, X1, Neoverse N1 and V1 say 256 and take 4 (errata 1490853, 1491015, 1502854 and
    // 1619801).
    constexpr std::uint32_t mistaken[] = {0xD0B, 0xD0D, 0xD44, 0xD0C, 0xD40};
    const std::uint32_t stated = bits(value("trcidr3"), 11, 0);
    return stated == 256 && std::ranges::count(mistaken, core_part) != 0 ? 4 : stated;
}

void TraceUnit::refuse(const std::string& option, const std::string& reason) const {
    throw Error("cannot use '" + option + "' on " + name + " (" + version() + "): " + reason);
}

void TraceUnit::check(const Features& features, std::size_t ranges, std::size_t points) const {
    const auto need = [&](bool wanted, bool present, const char* option, const char* field) {
        if (wanted && !present)
            refuse(option, std::string(field) + " says that it is not implemented; leave it out");
    };
    const bool old = is_version_3();
    need(features.timestamps, has_timestamps(), "timestamps", old ? "ETMCCER bit 22" : "TRCIDR0.TSSIZE");
    need(features.cycles, has_cycles(), "cycles", "TRCIDR0.TRCCCI");
    need(features.context_ids, has_context_ids(), "context-ids", "TRCIDR2.CIDSIZE");
    need(features.return_stack, has_return_stack(), "return-stack",
         old ? "ETMCCER bit 23" : "TRCIDR0.RETSTACK");
    need(features.branch_broadcast, has_branch_broadcast(), "branch-broadcast", "TRCIDR0.TRCBB");
    if (features.branch_broadcast && features.return_stack)
        refuse("return-stack", "it cannot be combined with branch-broadcast, which traces every return");

    const std::string threshold = "cycles=" + std::to_string(features.cycle_threshold);
    if (features.cycle_threshold && old) refuse(threshold, "it counts every cycle; write cycles alone");
    if (features.cycle_threshold && features.cycle_threshold < lowest_cycle_threshold()) {
        refuse(threshold,
               "its lowest threshold is " + std::to_string(lowest_cycle_threshold()) + " (TRCIDR3.CCITMIN)");
    }
    if (2 * ranges + points > 2 * comparator_pairs()) {
        refuse(ranges ? "function, range or binary" : "start or stop",
               "the filters need " + std::to_string(2 * ranges + points) +
                   " address comparators, and it has " + std::to_string(2 * comparator_pairs()) +
                   (old ? " (ETMCCR)" : " (TRCIDR4.NUMACPAIRS)") + "; give fewer, wider ones");
    }
}

std::uint32_t TraceUnit::configuration(const Features& features) const {
    if (is_version_3()) {
        return flag(features.branch_broadcast, 8) | flag(features.cycles, 12) |
               flag(features.context_ids, 14) | flag(features.context_ids, 15) |
               flag(features.timestamps, 28) | flag(features.return_stack, 29);
    }
    return flag(features.branch_broadcast, 3) | flag(features.cycles, 4) | flag(features.context_ids, 6) |
           flag(features.timestamps, 11) | flag(features.return_stack, 12);
}

}  // namespace braid::record
