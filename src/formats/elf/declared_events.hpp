#pragma once

#include <compare>
#include <string>
#include <vector>

#include "recording/description.hpp"
#include "symbols/elf_file.hpp"

namespace braid::elf {

struct Enumerator {
    std::string label;
    std::int64_t lowest = 0;
    std::int64_t highest = 0;

    auto operator<=>(const Enumerator&) const = default;
};

struct DeclaredField {
    std::string name;
    /// The element's type as it was declared: `u32`, `ptr`, `str`.
    std::string word;
    recording::Field::Shape shape{};
    recording::Field::Kind kind{};
    std::uint32_t size = 0;
    std::uint32_t length = 0;
    bool is_signed = false;
    std::vector<Enumerator> enumerators;

    /// As in BRAID_EVENT: `array(u16, 4)`.
    std::string spelling() const;
    auto operator<=>(const DeclaredField&) const = default;
};

struct DeclaredEvent {
    /// As `-e` matches it: `shop:order`, `span:sell`.
    std::string name;
    recording::Role role{};
    std::vector<DeclaredField> fields;
    /// An LTTng-UST event whose class or enumeration is in another file.
    bool fields_elsewhere = false;

    auto operator<=>(const DeclaredEvent&) const = default;
};

/// The events that a binary declares, by name, each once. Throws Error at a description that it cannot read.
/// Spans, counters and marks lack what only the compiler knew: array lengths and enumerators' values.
std::vector<DeclaredEvent> read_declared_events(const symbols::ElfFile& file);

}  // namespace braid::elf
