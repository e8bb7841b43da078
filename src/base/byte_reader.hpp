#pragma once

#include <algorithm>

#include "base/bytes.hpp"
#include "base/error.hpp"

namespace braid {

/// What a ByteReader throws when it is asked for more than it has.
class CutShort : public Error {
public:
    CutShort() : Error("it ends too soon") {}
};

/// Takes numbers and strings from the front of untrusted bytes.
class ByteReader {
public:
    explicit ByteReader(Bytes bytes, std::endian order = std::endian::little)
        : start_(bytes.data()), rest_(bytes), order_(order) {}

    std::endian order() const { return order_; }
    void set_order(std::endian order) { order_ = order; }
    std::size_t position() const { return rest_.data() - start_; }
    Bytes rest() const { return rest_; }
    bool at_end() const { return rest_.empty(); }

    Bytes take(std::uint64_t size) {
        if (size > rest_.size()) throw CutShort();
        const Bytes taken = rest_.first(size);
        rest_ = rest_.subspan(size);
        return taken;
    }
    Bytes take_array(std::uint64_t count, std::size_t element_size) {
        if (count > rest_.size()) throw CutShort();
        return take(count * element_size);
    }
    /// Moves on to a multiple of `alignment`, a power of two, from the start.
    void align(std::size_t alignment) { take(-position() & (alignment - 1)); }

    std::uint8_t u8() { return take(1)[0]; }
    std::uint16_t u16() { return load<std::uint16_t>(take(2).data(), order_); }
    std::uint32_t u32() { return load<std::uint32_t>(take(4).data(), order_); }
    std::uint64_t u64() { return load<std::uint64_t>(take(8).data(), order_); }
    /// An unsigned number of 1, 2, 4 or 8 bytes.
    [[gnu::always_inline]] std::uint64_t number(std::size_t size) {
        return size == 8 ? u64() : size == 4 ? u32() : size == 2 ? u16() : u8();
    }

    /// Takes a string and the NUL that ends it.
    std::string_view string() {
        const auto size = as_text(rest_).find('\0');
        if (size == std::string_view::npos) throw CutShort();
        return as_text(take(size + 1).first(size));
    }
    /// Takes `size` bytes, and gives the text before their first NUL.
    std::string_view padded_string(std::uint64_t size) {
        const auto text = as_text(take(size));
        return text.substr(0, text.find('\0'));
    }

private:
    const std::uint8_t* start_;
    Bytes rest_;
    std::endian order_;
};

/// As much of a range as lies inside `bytes`.
inline Bytes clip(Bytes bytes, std::uint64_t offset, std::uint64_t size = UINT64_MAX) {
    bytes = bytes.subspan(std::min<std::uint64_t>(offset, bytes.size()));
    return bytes.first(std::min<std::uint64_t>(size, bytes.size()));
}

}  // namespace braid
