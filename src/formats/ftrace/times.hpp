#pragma once

#include <vector>

#include "base/byte_reader.hpp"
#include "timeline/event.hpp"

namespace braid::ftrace {

/// What a file's options do to the ring buffer's timestamps, in the order that `trace-cmd report` applies
/// them.
class TimeCorrection {
public:
    /// TIME_SHIFT: a guest's clock, measured against its host's.
    void read_host_samples(ByteReader option);
    /// TSC2NSEC.
    void read_scale(ByteReader option);
    /// DATE and OFFSET.
    void add_offset(std::uint64_t nanoseconds) { offset_ += nanoseconds; }

    bool follows_host() const { return !host_samples_.empty(); }
    bool is_scaled() const { return multiplier_ != 0; }
    timeline::Time offset() const { return offset_; }

    timeline::Time operator()(std::uint64_t stamp, std::int32_t cpu) const {
        if (follows_host()) stamp = to_host(stamp, cpu);
        if (is_scaled()) stamp = __uint128_t{stamp} * multiplier_ >> shift_;
        return stamp + offset_;
    }

private:
    struct HostSample {
        std::int64_t time = 0;
        std::int64_t offset = 0;
        std::uint64_t scale = 1;
        unsigned fraction_bits = 0;
    };

    std::uint64_t to_host(std::uint64_t stamp, std::size_t cpu) const;

    std::vector<std::vector<HostSample>> host_samples_;  ///< By CPU.
    bool interpolates_ = false;
    std::uint32_t multiplier_ = 0;
    unsigned shift_ = 0;
    std::uint64_t offset_ = 0;
};

}  // namespace braid::ftrace
