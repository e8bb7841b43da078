#pragma once

#include "formats/tracepoint/byte_writer.hpp"

namespace braid::test {

/// A zstd frame of run-length blocks (RFC 8878, section 3.1.1), in which `byte` fills that many MiB.
inline std::string zstd_bomb(unsigned mebibytes, char byte) {
    ByteWriter frame = ByteWriter().u32(0xfd2fb528).u8(0).u8(7 << 3);
    for (unsigned left = 8 * mebibytes; left > 0; --left) {
        frame.number(128 << 10 << 3 | 2 | (left == 1), 3).u8(byte);
    }
    return frame.bytes();
}

}  // namespace braid::test
