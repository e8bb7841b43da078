#include "timeline/type.hpp"

namespace braid::timeline {

bool Type::covers(const Label& label, std::uint64_t value) const {
    if (labels_are_flags) return (label.lowest & value) != 0;
    // Measured from the lower end, one comparison serves signed and unsigned ranges alike.
    return value - label.lowest <= label.highest - label.lowest;
}

std::optional<std::size_t> Type::find(std::string_view name) const {
    std::optional<std::size_t> found;
    for (std::size_t index = 0; index < fields.size(); ++index) {
        if (fields[index].name != name) continue;
        if (fields[index].use == Field::Use::payload) return index;
        if (!found) found = index;
    }
    return found;
}

Type Type::integer(unsigned bits, bool is_signed, std::endian order, unsigned base) {
    return {.kind = is_signed ? Kind::signed_integer : Kind::unsigned_integer,
            .bits = static_cast<std::uint8_t>(bits),
            .order = order,
            .base = static_cast<std::uint8_t>(base)};
}

Type Type::packed_array(const Type* element, std::uint64_t length) {
    return {.kind = Kind::array, .element = element, .length = length, .stride = element->bits};
}

}  // namespace braid::timeline
