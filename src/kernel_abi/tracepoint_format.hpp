#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace braid::kernel_abi {

struct FieldFormat {
    enum class Shape : std::uint8_t {
        scalar,
        array,
        trailing,  ///< An array that runs to the end of the record.
        dynamic,   ///< `__data_loc`: a length above an offset from the start of the record, 16 bits each.
        relative,  ///< `__rel_loc`: the same, but the offset is from the end of this field.
    };
    enum class Meaning : std::uint8_t { number, hexadecimal, text, code_address, string_address };

    std::string_view name;
    std::string_view type;  ///< As declared, without any array bounds.
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    std::uint32_t element_size = 0;  ///< 1, 2, 4 or 8.
    bool is_signed = false;
    Shape shape = Shape::scalar;
    Meaning meaning = Meaning::number;
    std::string_view declaration;  ///< The whole of it, such as `char comm[16]`.

    /// The declaration without the name, such as `char[16]`.
    std::string declared_type() const;
};

/// One of tracefs's `events/SYSTEM/NAME/format` files. The views point into its text.
struct EventFormat {
    std::string_view system;
    std::string_view name;
    std::uint32_t id = 0;
    std::vector<FieldFormat> fields;

    const FieldFormat* find(std::string_view field) const;
    std::string full_name() const { return std::string(system) + ":" + std::string(name); }
};

/// The `field:` lines of a format, or of `header_page`. `long_size` is the kernel's. Throws Error if
/// there are too many.
std::vector<FieldFormat> parse_fields(std::string_view text, unsigned long_size);

/// Splits a list of C arguments at its commas, up to the bracket that closes it.
std::vector<std::string_view> split_arguments(std::string_view text);

/// Nothing if the text has no name or ID. The layout never depends on `print fmt`, which is C that each
/// kernel extends: it only gives hints of what fields mean.
std::optional<EventFormat> parse_format(std::string_view system, std::string_view text, unsigned long_size);

/// `parse_format` skips the lines that it cannot read. This tells whether it would skip none, for callers
/// that must not miss a field.
bool is_whole_format(std::string_view text);

/// The size of the kernel's `long`, which is that of the field `commit` in the text of `header_page`.
unsigned kernel_long_size(std::string_view header_page, unsigned otherwise);

}  // namespace braid::kernel_abi
