#pragma once

#include "formats/ctf/metadata.hpp"
#include "timeline/batch.hpp"

namespace braid::ctf {

struct Step;

/// How to decode a declaration. All that the metadata can decide has been decided.
using Plan = std::vector<Step>;

struct Option {
    std::vector<timeline::Label> chosen_by;
    Plan plan;
};

struct Step {
    enum class Action : std::uint8_t {
        /// Aligns, checks that `bits` remain, and passes them. The next five read inside this run, unchecked.
        run,
        load,
        load_clock,
        store,
        /// As `load` and `store`, for a number that needs more than a plain read.
        convert,
        convert_real,

        variable_integer,
        /// Hands the last number that was decoded to another register.
        copy_number,
        terminated_text,
        sized_text,
        packed_array,
        array,
        structure,
        variant,
        optional,
    };
    static constexpr std::uint32_t none = ~std::uint32_t{0};

    Action action = Action::run;
    Encoding encoding;
    bool reversed_bits = false;
    std::uint32_t alignment = 1;
    /// The size of a run, of a number or of a packed array's element.
    std::uint64_t bits = 0;
    /// From the start of the run.
    std::uint32_t offset = 0;
    /// Which of the caller's values to set.
    std::uint32_t slot = 0;
    /// The register to load, or that holds the length or the selector.
    std::uint32_t index = none;
    const timeline::Type* type = nullptr;
    /// A fixed length, the values of a structure, or the bits of a real's exponent.
    std::uint64_t count = 0;
    /// An array or a structure has one.
    std::vector<Option> options;
};

/// A place in a packet. Positions are in bits.
struct Cursor {
    const std::uint8_t* data = nullptr;
    std::uint64_t position = 0;
    std::uint64_t end = 0;
    std::uint64_t* registers = nullptr;
    timeline::Arena* arena = nullptr;
    /// Why decoding stopped, unless it met `end`.
    const char* problem = nullptr;
    /// Counts towards `most_empty_values`; whoever starts an event clears it.
    std::uint64_t empty_values = 0;
    /// What `arena` may grow to.
    std::uint64_t memory_limit = most_event_memory;

    /// What decoding has cost since `arena` held `bytes_before`. After a failure, room that a damaged length
    /// asked for does not count.
    std::uint64_t values_since(std::size_t bytes_before, bool has_failed) const {
        const std::uint64_t values = (arena->bytes_used() - bytes_before) / sizeof(timeline::Value);
        return has_failed ? std::min(values, empty_values + most_type_parts) : values;
    }
};

inline std::uint64_t align_up(std::uint64_t position, std::uint64_t alignment) {
    return (position + alignment - 1) & ~(alignment - 1);
}

/// A timestamp of fewer than 64 bits replaces the clock's low bits, and has wrapped at most once
/// (CTF 1.8, section 8).
inline std::uint64_t advance_clock(std::uint64_t clock, std::uint64_t low_bits, unsigned width) {
    return clock + ((low_bits - clock) & (~std::uint64_t{0} >> (64 - width)));
}

/// Returns false if the data is not as the plan says.
bool decode(const Plan& plan, Cursor& cursor, timeline::Value* values);

}  // namespace braid::ctf
