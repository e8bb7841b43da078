#include "formats/ftrace/times.hpp"

namespace braid::ftrace {

void TimeCorrection::read_host_samples(ByteReader option) {
    option.u64();  // The host's trace ID.
    interpolates_ = option.u32() & 1;
    std::vector<std::vector<HostSample>> cpus;
    for (auto cpu_count = option.u32(); cpu_count > 0; --cpu_count) {
        const auto count = option.u32();
        ByteReader times(option.take_array(count, 8), option.order());
        ByteReader offsets(option.take_array(count, 8), option.order());
        ByteReader scales(option.take_array(count, 8), option.order());
        for (auto& samples = cpus.emplace_back(); !times.at_end();) {
            samples.push_back({static_cast<std::int64_t>(times.u64()),
                               static_cast<std::int64_t>(offsets.u64()), scales.u64()});
        }
    }
    for (auto& samples : cpus) {
        // The fractions were appended in a later version.
        for (auto& sample : samples) {
            sample.fraction_bits = option.at_end() ? 0 : option.u64() % 64;
        }
        std::ranges::sort(samples, {}, &HostSample::time);
    }
    host_samples_ = std::move(cpus);
}

void TimeCorrection::read_scale(ByteReader option) {
    multiplier_ = option.u32();
    shift_ = option.u32() % 64;
}

std::uint64_t TimeCorrection::to_host(std::uint64_t stamp, std::size_t cpu) const {
    if (cpu >= host_samples_.size() || host_samples_[cpu].empty()) return stamp;
    const auto& samples = host_samples_[cpu];
    if (samples.size() == 1) return stamp + samples[0].offset;
    const auto time = static_cast<std::int64_t>(stamp);
    const auto after =
        std::ranges::upper_bound(samples.begin() + 1, samples.end() - 1, time, {}, &HostSample::time);
    const HostSample& before = *(after - 1);
    std::uint64_t offset = before.offset;
    if (const __int128_t length = __int128_t{after->time} - before.time; interpolates_ && length > 0) {
        const auto rise = static_cast<std::int64_t>(after->offset - offset);
        offset += ((__int128_t{time} - before.time) * rise + length / 2) / length;
    }
    return (__uint128_t{stamp} * before.scale >> before.fraction_bits) + offset;
}

}  // namespace braid::ftrace
