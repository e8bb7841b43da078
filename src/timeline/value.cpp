#include "timeline/value.hpp"

#include <algorithm>

namespace braid::timeline {

std::uint64_t load_bit_field(const std::uint8_t* data, std::uint64_t offset, unsigned bits,
                             std::endian order) {
    const std::uint8_t* place = data + offset / 8;
    unsigned skipped = offset % 8;
    std::uint64_t result = 0;
    for (unsigned done = 0; done < bits; skipped = 0, ++place) {
        const unsigned taken = std::min(8 - skipped, bits - done);
        const unsigned mask = (1U << taken) - 1;
        if (order == std::endian::little) {
            result |= std::uint64_t{(*place >> skipped) & mask} << done;
        } else {
            result = result << taken | ((*place >> (8 - skipped - taken)) & mask);
        }
        done += taken;
    }
    return result;
}

Value Value::read_other(const Type* type, const std::uint8_t* place) {
    switch (type->kind) {
        case Kind::real:
            return real(type->bits == 32 ? std::bit_cast<float>(load<std::uint32_t>(place, type->order))
                                         : std::bit_cast<double>(load<std::uint64_t>(place, type->order)),
                        type);
        case Kind::text:
            return padded_text(place, type->length);
        case Kind::array:
            return packed_array(type, place, type->length);
        case Kind::structure:
            return structure(type, place, nullptr);
        default:
            return {};
    }
}

Value Value::member(std::string_view name) const {
    const auto index = kind() == Kind::structure ? type_->find(name) : std::nullopt;
    return index ? (*this)[*index] : Value();
}

}  // namespace braid::timeline
