#pragma once

#include <map>
#include <mutex>
#include <set>

#include "text/buffer.hpp"

#include "timeline/value.hpp"

namespace braid::output {

/// The form that a value really has, which a declared type leaves open: members may be absent, variants
/// hold one option, and arrays may be ragged. CTF must know it in advance.
struct Shape {
    /// Null for an absent value.
    const timeline::Type* type = nullptr;
    /// A structure's, one for each member. An array's, those that its elements have; with more than one,
    /// the elements are variants.
    std::vector<const Shape*> parts;
    enum class Length : std::uint8_t {
        fixed,
        added,     ///< In a member that the export puts before the array.
        previous,  ///< The member before the array has it already.
    } length = Length::fixed;
    std::uint64_t fixed_length = 0;
    /// babeltrace2 2.0 uses an event's memory again, and shows an empty string as what was there before.
    bool is_empty_text = false;
    /// babeltrace2 2.0 aborts on a sequence in an event's context, so there each length makes a shape.
    bool is_in_context = false;

    bool operator<(const Shape& other) const {
        return std::tie(type, length, fixed_length, is_empty_text, is_in_context, parts) <
               std::tie(other.type, other.length, other.fixed_length, other.is_empty_text,
                        other.is_in_context, other.parts);
    }
};

inline bool is_empty_text(const timeline::Value& value) {
    return value.kind() == timeline::Kind::text && value.as_text().empty();
}

inline std::size_t stored_size(const timeline::Type& type) {
    return type.kind == timeline::Kind::boolean ? 1 : std::bit_ceil(std::max<std::size_t>(type.bits, 8)) / 8;
}

/// It needs room for eight bytes.
inline char* put_integer(char* out, std::uint64_t value, std::size_t size) {
    if constexpr (std::endian::native == std::endian::big) value = swap_bytes(value);
    std::memcpy(out, &value, sizeof value);
    return out + size;
}

/// A member of a structure that is about to be written.
struct Member {
    std::string_view name;
    timeline::Value value;
};

bool surely_has_parts(const Member& member, const Member* previous, const Shape& shape);

/// A quick test, which may fail although Shapes::of_member gives that shape.
[[gnu::always_inline]] inline bool surely_has(const Member& member, const Member* previous,
                                              const Shape& shape) {
    const timeline::Value& value = member.value;
    if (!value) return !shape.type;
    return &value.type() == shape.type && is_empty_text(value) == shape.is_empty_text &&
           (value.kind() < timeline::Kind::array || surely_has_parts(member, previous, shape));
}

/// Any number of threads may use it.
class Shapes {
public:
    /// Equal shapes are the same object. `previous` is the member before this one, if any.
    const Shape* of_member(const Member& member, const Member* previous, bool is_context);

    /// Puts the value at `out`, in little-endian bytes without padding, and returns its end.
    [[gnu::always_inline]] char* write(TextBuffer& buffer, char* out, const Shape& shape,
                                       const timeline::Value& value) {
        if (!value.type().is_integer()) return value ? write_other(buffer, out, shape, value) : out;
        return put_integer(buffer.room(out), value.as_unsigned(), stored_size(value.type()));
    }

private:
    const Shape* of(const timeline::Value& value, bool is_context,
                    Shape::Length length = Shape::Length::fixed);
    char* write_other(TextBuffer& buffer, char* out, const Shape& shape, const timeline::Value& value);

    std::mutex mutex_;
    std::set<Shape> shapes_;
};

using Members = std::vector<std::pair<std::string_view, const Shape*>>;

/// The TSDL of a structure. A name that it cannot hold is changed as little as possible.
std::string declare_structure(const Members& members, bool is_context = false);

/// As a TSDL string, with its quotes.
std::string tsdl_string(std::string_view text);

}  // namespace braid::output
