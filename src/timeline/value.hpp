#pragma once

#include <cstring>

#include "base/bytes.hpp"
#include "timeline/type.hpp"

namespace braid::timeline {

/// Reads 1 to 64 bits at any bit offset, touching only the bytes that hold them. Little-endian fields fill
/// a byte from its lowest bit, big-endian ones from its highest (CTF 1.8, section 4.1.5).
std::uint64_t load_bit_field(const std::uint8_t* data, std::uint64_t offset, unsigned bits,
                             std::endian order);

[[gnu::always_inline]] inline std::uint64_t load_bits(const std::uint8_t* data, std::uint64_t offset,
                                                      unsigned bits, std::endian order) {
    if (offset % 8 == 0) [[likely]] {
        const std::uint8_t* place = data + offset / 8;
        if (bits == 64) return load<std::uint64_t>(place, order);
        if (bits == 32) return load<std::uint32_t>(place, order);
        if (bits == 16) return load<std::uint16_t>(place, order);
        if (bits == 8) return *place;
    }
    return load_bit_field(data, offset, bits, order);
}

inline std::uint64_t extend_sign(std::uint64_t value, unsigned bits) {
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits));
}

/// The kernel's TASK_COMM_LEN. Most of the text in its events has this size, and so has shortcuts.
inline constexpr std::size_t thread_name_size = 16;

/// One value of any type: a number in the reader's own form, or a view that lasts as long as its batch.
/// Whoever makes a view has checked its bounds. Each accessor is for the kinds that it names.
class Value {
public:
    Value() = default;

    /// A boolean or an integer; a negative one is sign-extended.
    static Value integer(std::uint64_t number, const Type* type = &types::u64) {
        return {type, nullptr, number};
    }
    static Value signed_integer(std::int64_t number) {
        return integer(static_cast<std::uint64_t>(number), &types::i64);
    }
    static Value real(double number, const Type* type = &types::f64) {
        return {type, nullptr, std::bit_cast<std::uint64_t>(number)};
    }
    static Value text(std::string_view text) { return {&types::text, text.data(), text.size()}; }
    /// The text before the first NUL of `size` bytes.
    static Value padded_text(const std::uint8_t* data, std::size_t size) {
        if (size != thread_name_size)
            return {&types::text, data, strnlen(reinterpret_cast<const char*>(data), size)};
        const auto length_of = [](std::uint64_t word) -> std::size_t {
            constexpr std::uint64_t ones = 0x0101010101010101;
            return std::countr_zero((word - ones) & ~word & 0x80 * ones) / 8;
        };
        const std::size_t length = length_of(load<std::uint64_t>(data));
        return {&types::text, data, length < 8 ? length : 8 + length_of(load<std::uint64_t>(data + 8))};
    }
    /// For an array type with a stride.
    static Value packed_array(const Type* type, const std::uint8_t* data, std::uint64_t count) {
        return {type, data, count};
    }
    /// For an array type without a stride.
    static Value array(const Type* type, const Value* elements, std::uint64_t count) {
        return {type, elements, count};
    }
    /// Either pointer may be null if no member has that place.
    static Value structure(const Type* type, const std::uint8_t* record, const Value* stored) {
        return {type, record, reinterpret_cast<std::uintptr_t>(stored)};
    }

    /// Reads a value of fixed size, `offset` bits into `record`.
    [[gnu::always_inline]] static Value read(const Type* type, const std::uint8_t* record,
                                             std::uint64_t offset) {
        if (type->kind > Kind::signed_integer) return read_other(type, record + offset / 8);
        const std::uint64_t number = load_bits(record, offset, type->bits, type->order);
        return integer(type->kind == Kind::signed_integer ? extend_sign(number, type->bits) : number, type);
    }
    [[gnu::always_inline]] static Value read(const Field& field, const std::uint8_t* record,
                                             const Value* stored) {
        if (field.place == Field::Place::stored) return stored[field.position];
        return read(field.type, record, field.position);
    }

    const Type& type() const { return *type_; }
    Kind kind() const { return type_->kind; }
    explicit operator bool() const { return kind() != Kind::absent; }

    std::uint64_t as_unsigned() const { return word_; }
    std::int64_t as_signed() const { return static_cast<std::int64_t>(word_); }
    double as_real() const { return std::bit_cast<double>(word_); }
    std::string_view as_text() const {
        return {static_cast<const char*>(pointer_), static_cast<std::size_t>(word_)};
    }

    /// The number of an array's elements or of a structure's members.
    std::size_t size() const { return kind() == Kind::array ? word_ : type_->fields.size(); }
    [[gnu::always_inline]] Value operator[](std::size_t index) const {
        const auto* record = static_cast<const std::uint8_t*>(pointer_);
        if (kind() == Kind::structure) {
            return read(type_->fields[index], record, reinterpret_cast<const Value*>(word_));
        }
        if (type_->stride == 0) return static_cast<const Value*>(pointer_)[index];
        return read(type_->element, record, std::uint64_t{index} * type_->stride);
    }
    /// Where a structure's members lie, as given to `structure`.
    const std::uint8_t* record() const { return static_cast<const std::uint8_t*>(pointer_); }
    const Value* stored() const { return reinterpret_cast<const Value*>(word_); }
    /// Of an array without a stride.
    const Value* elements() const { return static_cast<const Value*>(pointer_); }

    /// Absent unless this is a structure with such a member.
    Value member(std::string_view name) const;

private:
    Value(const Type* type, const void* pointer, std::uint64_t word)
        : type_(type), pointer_(pointer), word_(word) {}
    static Value read_other(const Type* type, const std::uint8_t* place);

    const Type* type_ = &types::absent;
    const void* pointer_ = nullptr;
    std::uint64_t word_ = 0;
};

}  // namespace braid::timeline
