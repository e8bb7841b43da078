#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

namespace braid::simulate {

/// The machine that a generated file claims to come from.
struct Abi {
    std::endian order = std::endian::little;
    unsigned long_size = 8;

    bool is_big() const { return order == std::endian::big; }
    std::string name() const { return (is_big() ? "big" : "little") + std::to_string(long_size * 8); }
};

class ByteWriter {
public:
    explicit ByteWriter(Abi abi = {}) : abi_(abi) {}

    ByteWriter& number(std::uint64_t value, unsigned size) {
        for (unsigned byte = 0; byte < size; ++byte) {
            bytes_ += static_cast<char>(value >> 8 * (abi_.is_big() ? size - 1 - byte : byte));
        }
        return *this;
    }
    ByteWriter& u8(std::uint64_t value) { return number(value, 1); }
    ByteWriter& u16(std::uint64_t value) { return number(value, 2); }
    ByteWriter& u32(std::uint64_t value) { return number(value, 4); }
    ByteWriter& u64(std::uint64_t value) { return number(value, 8); }
    ByteWriter& word(std::uint64_t value) { return number(value, abi_.long_size); }
    ByteWriter& add(std::string_view bytes) {
        bytes_ += bytes;
        return *this;
    }
    ByteWriter& string(std::string_view text) { return add(text).u8(0); }
    ByteWriter& padded(std::string_view text, std::size_t size) {
        return add(text).add(std::string(size - text.size(), '\0'));
    }
    /// With a terminator, and padded to a multiple of 8, as in perf's records.
    ByteWriter& text(std::string_view text) { return padded(text, text.size() / 8 * 8 + 8); }
    /// `bytes` behind their length.
    ByteWriter& counted(std::string_view bytes, unsigned length_size) {
        return number(bytes.size(), length_size).add(bytes);
    }
    ByteWriter& align(std::size_t alignment) { return padded("", -size() % alignment); }

    Abi abi() const { return abi_; }
    std::size_t size() const { return bytes_.size(); }
    const std::string& bytes() const { return bytes_; }

private:
    Abi abi_;
    std::string bytes_;
};

}  // namespace braid::simulate
