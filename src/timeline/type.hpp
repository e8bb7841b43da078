#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace braid::timeline {

enum class Kind : std::uint8_t {
    absent,
    boolean,
    unsigned_integer,
    signed_integer,
    real,
    text,
    array,
    structure,
    /// Only declared, never read: each value has the type of the option that it holds, or is absent.
    variant,
};

struct Type;

/// A member of a structure or an event. It is read on demand from the record's bytes when its offset and
/// size are the same in every record. Anything else, derived fields included, is a Value that the source
/// stores beside the record.
struct Field {
    enum class Place : std::uint8_t { record, stored };
    enum class Use : std::uint8_t {
        payload,
        context,  ///< Describes the circumstances, and is shown apart from the payload.
        hidden,   ///< Can be asked for by name, but is not printed.
    };

    std::string name;
    const Type* type = nullptr;
    Place place = Place::record;
    /// An offset in bits, or an index into the stored values. Only integers may start inside a byte.
    std::uint32_t position = 0;
    Use use = Use::payload;

    static Field at_byte(std::string name, const Type* type, std::uint32_t offset, Use use = Use::payload) {
        return {std::move(name), type, Place::record, offset * 8, use};
    }
    static Field stored(std::string name, const Type* type, std::uint32_t index, Use use = Use::payload) {
        return {std::move(name), type, Place::stored, index, use};
    }
};

/// Names the integers from `lowest` to `highest`, which compare as signed numbers in a signed type.
struct Label {
    std::string name;
    std::uint64_t lowest = 0;
    std::uint64_t highest = 0;
};

struct Type {
    Kind kind = Kind::absent;
    /// The width of a number as written: 1 to 64, and 32 or 64 for a real that is read from a record.
    std::uint8_t bits = 0;
    std::endian order = std::endian::native;
    /// How people want an integer shown: 2, 8, 10 or 16.
    std::uint8_t base = 10;
    /// Each label's `lowest` is a mask instead, and applies when any of its bits is set.
    bool labels_are_flags = false;
    std::vector<Label> labels;

    const Type* element = nullptr;
    /// The elements of an array, or the bytes of a text, when that number is fixed. Text ends at a NUL.
    std::uint64_t length = 0;
    /// Bits from one element to the next, or 0 when the elements are stored values.
    std::uint32_t stride = 0;

    /// The members of a structure, or the options of a variant.
    std::vector<Field> fields;

    bool is_integer() const { return kind == Kind::unsigned_integer || kind == Kind::signed_integer; }
    bool covers(const Label& label, std::uint64_t value) const;
    /// The index of the member called `name`. Payload hides context of the same name.
    std::optional<std::size_t> find(std::string_view name) const;

    static Type integer(unsigned bits, bool is_signed, std::endian order = std::endian::native,
                        unsigned base = 10);
    /// An array of numbers that follow each other without gaps.
    static Type packed_array(const Type* element, std::uint64_t length = 0);
};

/// Types for derived fields.
namespace types {
inline const Type absent{};
inline const Type boolean{.kind = Kind::boolean, .bits = 8};
inline const Type u64{.kind = Kind::unsigned_integer, .bits = 64};
inline const Type i64{.kind = Kind::signed_integer, .bits = 64};
inline const Type address{.kind = Kind::unsigned_integer, .bits = 64, .base = 16};
inline const Type f64{.kind = Kind::real, .bits = 64};
inline const Type text{.kind = Kind::text};
inline const Type byte{.kind = Kind::unsigned_integer, .bits = 8, .base = 16};
inline const Type bytes{.kind = Kind::array, .element = &byte, .stride = 8};
}  // namespace types

}  // namespace braid::timeline
