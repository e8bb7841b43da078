#include "formats/perf/attribute.hpp"

#include <linux/perf_event.h>

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace braid::perf {
namespace {

/// Positions among the bit fields of `perf_event_attr`.
enum AttributeFlag : unsigned {
    excludes_user = 4,
    excludes_kernel = 5,
    excludes_hypervisor = 6,
    samples_by_frequency = 10,
    precision = 15,
    has_trailer = 18,
    excludes_host = 19,
    excludes_guest = 20,
    has_clock = 25,
    records_switches = 26,

};

using PlaceOrder = std::initializer_list<std::pair<std::uint64_t, int Places::*>>;

Places lay_out(std::uint64_t sample_type, PlaceOrder order) {
    Places places;
    for (const auto& [bit, place] : order) {
        if (!(sample_type & bit)) continue;
        // PERF_SAMPLE_IDENTIFIER is at the same place for every event, so it wins over PERF_SAMPLE_ID.
        if (places.*place == Places::absent || bit == PERF_SAMPLE_IDENTIFIER) places.*place = places.size;
        places.size += 8;
    }
    return places;
}

std::string cache_event_name(std::uint64_t config) {
    constexpr std::array caches{"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"};
    constexpr std::array accesses{"loads", "stores", "prefetches"};
    constexpr std::array misses{"load-misses", "store-misses", "prefetch-misses"};
    const std::uint8_t cache = config;
    const std::uint8_t operation = config >> 8;
    if (cache >= caches.size() || operation >= accesses.size()) return {};
    return fmt::format("{}-{}", caches[cache], (config >> 16 & 0xff ? misses : accesses)[operation]);
}

std::string base_name(std::uint32_t type, std::uint64_t config) {
    constexpr std::array hardware{
        "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
        "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
    constexpr std::array software{"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                  "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                  "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
    // On hybrid machines the upper half names the PMU.
    const std::uint32_t number = config;
    if (type == PERF_TYPE_HARDWARE && number < hardware.size()) return hardware[number];
    if (type == PERF_TYPE_SOFTWARE && number < software.size()) return software[number];
    if (type == PERF_TYPE_RAW) return fmt::format("r{:x}", config);
    if (type == PERF_TYPE_BREAKPOINT) return "mem";
    const auto name = type == PERF_TYPE_HW_CACHE ? cache_event_name(config) : "";
    return name.empty() ? fmt::format("pmu{}/config={:#x}/", type, config) : name;
}

}  // namespace

Attribute::Attribute(Bytes bytes, std::endian order) {
    std::array<std::uint8_t, PERF_ATTR_SIZE_VER5> known{};
    std::ranges::copy(bytes.first(std::min(bytes.size(), known.size())), known.begin());
    const auto word = [&](std::size_t offset) { return load<std::uint64_t>(&known[offset], order); };

    // A big-endian compiler fills each byte of a bit field from the top.
    constexpr std::size_t flags_offset = 40;
    for (unsigned bit = 0; bit < 64; ++bit) {
        const unsigned shift = order == std::endian::big ? 7 - bit % 8 : bit % 8;
        flags_ |= std::uint64_t{known[flags_offset + bit / 8] >> shift & 1U} << bit;
    }
    if (order == std::endian::big && flag(precision) != flag(precision + 1)) flags_ ^= 3U << precision;

    type = load<std::uint32_t>(known.data(), order);
    config = word(offsetof(perf_event_attr, config));
    sample_type = word(offsetof(perf_event_attr, sample_type));
    read_format = word(offsetof(perf_event_attr, read_format));
    branch_sample_type = word(offsetof(perf_event_attr, branch_sample_type));
    user_registers = word(offsetof(perf_event_attr, sample_regs_user));
    interrupt_registers = word(offsetof(perf_event_attr, sample_regs_intr));
    max_stack = load<std::uint16_t>(&known[offsetof(perf_event_attr, sample_max_stack)], order);
    if (!flag(samples_by_frequency)) fixed_period = word(offsetof(perf_event_attr, sample_period));
    if (flag(has_clock)) clock = load<std::int32_t>(&known[offsetof(perf_event_attr, clockid)], order);

    sample = lay_out(sample_type, {{PERF_SAMPLE_IDENTIFIER, &Places::id},
                                   {PERF_SAMPLE_IP, &Places::ip},
                                   {PERF_SAMPLE_TID, &Places::thread},
                                   {PERF_SAMPLE_TIME, &Places::time},
                                   {PERF_SAMPLE_ADDR, &Places::address},
                                   {PERF_SAMPLE_ID, &Places::id},
                                   {PERF_SAMPLE_STREAM_ID, &Places::stream_id},
                                   {PERF_SAMPLE_CPU, &Places::cpu},
                                   {PERF_SAMPLE_PERIOD, &Places::period}});
    trailer = lay_out(flag(has_trailer) ? sample_type : 0, {{PERF_SAMPLE_TID, &Places::thread},
                                                            {PERF_SAMPLE_TIME, &Places::time},
                                                            {PERF_SAMPLE_ID, &Places::id},
                                                            {PERF_SAMPLE_STREAM_ID, &Places::stream_id},
                                                            {PERF_SAMPLE_CPU, &Places::cpu},
                                                            {PERF_SAMPLE_IDENTIFIER, &Places::id}});
}

bool Attribute::asks_for_switches() const {
    return flag(records_switches);
}

bool Attribute::has_tracepoint_record() const {
    return type == PERF_TYPE_TRACEPOINT && (sample_type & PERF_SAMPLE_RAW);
}

std::string Attribute::modifiers() const {
    std::string letters;
    const bool is_limited = flag(excludes_user) || flag(excludes_kernel) || flag(excludes_hypervisor);
    if (is_limited && !flag(excludes_kernel)) letters += 'k';
    if (is_limited && !flag(excludes_user)) letters += 'u';
    if (is_limited && !flag(excludes_hypervisor)) letters += 'h';
    letters.append(flags_ >> precision & 3, 'p');
    if (flag(excludes_host) && !flag(excludes_guest)) letters += 'G';
    return letters.empty() ? "" : ":" + letters;
}

std::string Attribute::generic_name() const {
    if (type == PERF_TYPE_TRACEPOINT) return fmt::format("tracepoint:{}", config);
    return base_name(type, config) + modifiers();
}

}  // namespace braid::perf
