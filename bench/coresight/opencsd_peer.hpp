#pragma once

#include <braid/coresight/decoder.hpp>

namespace braid::bench {

/// What a consumer learned from every range, and how long it all took.
struct DecodeResult {
    std::uint64_t ranges = 0;
    std::uint64_t instructions = 0;
    double seconds = 0;
};

/// Times libopencsd's decode loop alone, with its memory in buffers.
DecodeResult decode_with_opencsd(const coresight::Layout& layout,
                                 std::span<const coresight::Memory::Window> memory,
                                 std::span<const std::uint8_t> capture);

}  // namespace braid::bench
