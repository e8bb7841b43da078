#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace braid::test {

/// The low `size` bytes of `value`.
std::string integer_bytes(std::uint64_t value, std::size_t size, std::endian order = std::endian::little);

/// Bytes from hexadecimal digits; spaces are ignored.
std::string from_hex(std::string_view digits);

/// A small CTF 1.8 trace whose clock counts nanoseconds. Its metadata declares u8 to u64, i32, f32 and f64.
class CtfSample {
public:
    /// Bytes before a packet's first event, and before an event's payload.
    static constexpr std::size_t packet_header_size = 40;
    static constexpr std::size_t event_header_size = 10;

    explicit CtfSample(const std::string& environment = "", std::endian order = std::endian::little);

    /// Classes are numbered from 0. `fields` is the body of a TSDL structure.
    void declare(const std::string& name, const std::string& fields, const std::string& uri = "");

    std::string number(std::uint64_t value, std::size_t size) const {
        return integer_bytes(value, size, order_);
    }
    std::string event(unsigned id, std::uint64_t time, const std::string& payload = "") const;
    /// The process is 100.
    std::string packet(std::uint64_t begin, const std::string& events, std::uint32_t tid = 101,
                       std::uint64_t discarded = 0) const;

    /// Writes the metadata and one file for each stream, named `stream-0` and so on. Returns `folder`.
    std::string write(const std::string& folder, const std::vector<std::string>& streams) const;

    std::string metadata;

private:
    std::endian order_;
    unsigned classes_ = 0;
};

}  // namespace braid::test
