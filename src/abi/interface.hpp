#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace braid::abi {

/// Holds any signed or unsigned value of 64 bits.
using Number = __int128_t;

struct Enumerator {
    std::string label;
    Number lowest = 0;
    Number highest = 0;

    auto operator<=>(const Enumerator&) const = default;
};

struct Field {
    /// A member of a structure is `outer.inner`.
    std::string name;
    /// As docs/abi.md lists them: `u32`, `str`, `array(long, 4)`. What a reader converts, such as byte order,
    /// is no part of it.
    std::string type;
    /// In bytes, for a kernel tracepoint, whose consumers may read the raw record.
    std::optional<std::uint32_t> offset;
    std::vector<Enumerator> enumerators;
    /// `__data_loc` or `__rel_loc`, when what lies at `offset` only locates the value. Only tracefs tells.
    std::string slot;

    auto operator<=>(const Field&) const = default;
};

struct Event {
    std::string name;
    bool stable = false;
    std::vector<Field> fields;

    auto operator<=>(const Event&) const = default;
};

/// The events of a program, a trace or a kernel, in one form whatever they were read from.
struct Interface {
    /// The size of `long` in bytes, or 0 when not known.
    unsigned word_size = 0;
    /// A trace describes only what was recorded.
    bool is_trace = false;
    /// Two libraries or processes may give one name to different events.
    std::vector<Event> events;

    /// Orders events by name, and keeps one of each that is repeated.
    void sort();
};

std::string integer_type(unsigned bits, bool is_signed);
/// A `length` of 0 gives a sequence.
std::string list_type(const std::string& element, std::uint64_t length);
/// A `length` of 0 gives a string.
std::string text_type(std::uint64_t length);

/// The value of an enumerator in an integer of this width and signedness.
Number stored_number(std::uint64_t value, unsigned bits, bool is_signed);
std::string to_string(Number number);

}  // namespace braid::abi
