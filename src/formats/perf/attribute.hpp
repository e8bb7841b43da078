#pragma once

#include <optional>
#include <string>

#include "base/bytes.hpp"

namespace braid::perf {

/// Where the fields that say who and when lie: from the start of a sample's body, or from the start of the
/// `sample_id` that ends any other record.
struct Places {
    static constexpr int absent = -1;
    int id = absent;
    int thread = absent;
    int time = absent;
    int cpu = absent;
    int ip = absent;
    int address = absent;
    int stream_id = absent;
    int period = absent;
    std::size_t size = 0;
};

/// What matters to a reader in a `perf_event_attr`.
struct Attribute {
    /// `bytes` may be shorter or longer than any version that we know: what is missing is zero.
    Attribute(Bytes bytes, std::endian order);

    bool has_tracepoint_record() const;
    bool is_inherited() const { return flag(1); }
    bool asks_for_switches() const;
    /// What perf would call it, for files that do not say.
    std::string generic_name() const;

    std::uint32_t type = 0;
    std::uint64_t config = 0;
    std::uint64_t sample_type = 0;
    std::uint64_t read_format = 0;
    std::uint64_t branch_sample_type = 0;
    std::uint64_t user_registers = 0;
    std::uint64_t interrupt_registers = 0;
    std::uint16_t max_stack = 0;
    std::optional<std::uint64_t> fixed_period;
    std::optional<std::int32_t> clock;
    Places sample;
    Places trailer;

    std::string name;
    std::size_t index = 0;

private:
    bool flag(unsigned bit) const { return (flags_ >> bit & 1) != 0; }
    std::string modifiers() const;

    std::uint64_t flags_ = 0;
};

}  // namespace braid::perf
