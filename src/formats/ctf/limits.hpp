#pragma once

#include <algorithm>
#include <cstdint>

// docs/limits.md states these.

namespace braid::ctf {

inline constexpr std::uint64_t largest_metadata = std::uint64_t{64} << 20;
inline constexpr std::uint32_t deepest_type = 64;
/// Each level of a type takes up to three of JSON.
inline constexpr int deepest_json = 4 * deepest_type;
inline constexpr std::uint32_t most_type_parts = 20'000;
inline constexpr std::uint64_t most_metadata_parts = 1'000'000;

/// For the values that cannot be read in place, of all the events that a timeline holds at once.
inline constexpr std::uint64_t most_event_memory = std::uint64_t{256} << 20;
/// The values in one event's arrays that take no space in the stream, so that its size does not bound them.
inline constexpr std::uint64_t most_empty_values = 65'536;

/// Keeps the time that a trace takes in proportion to its size, which values that take no space do not.
class ValueBudget {
public:
    static constexpr const char* problem = "the trace has far more values than bits";

    /// For an event or a packet's header, or for bits that are skipped.
    void settle(std::uint64_t values, std::uint64_t bits) {
        debt_ += values;
        debt_ -= std::min(debt_, bits + free_values);
    }
    bool is_overdrawn() const { return debt_ > most_empty_values; }

private:
    static constexpr std::uint64_t free_values = 64;
    std::uint64_t debt_ = 0;
};

/// Bounds the memory and time that one trace's metadata takes. Its size does not, because named types and
/// contexts are copied for each use, and names are searched for. Each function throws Error past the limit.
class Budget {
public:
    /// A part is a field or a type.
    void add_parts(std::uint64_t count) { add_steps(count * steps_per_part); }
    /// A step is a byte of memory or a comparison of names.
    void add_steps(std::uint64_t count) {
        steps_ += count;
        if (is_spent()) refuse();
    }
    bool is_spent() const { return steps_ > most_metadata_parts * steps_per_part; }

private:
    static constexpr std::uint64_t steps_per_part = 256;
    [[noreturn]] static void refuse();

    std::uint64_t steps_ = 0;
};

}  // namespace braid::ctf
