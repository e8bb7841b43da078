#include "formats/ftrace/compression.hpp"

#include <zlib.h>
#include <zstd.h>

namespace braid::ftrace {

Decompressor::Decompressor(std::string_view algorithm) {
    if (algorithm == "zstd") {
        zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
    } else if (algorithm != "zlib") {
        throw Error("its compression, '" + std::string(algorithm) +
                    "', is not known; undo it with 'trace-cmd convert --compression none'");
    }
}

Bytes Decompressor::expand(ByteReader& reader, BlockBuffer& buffer) const {
    constexpr std::size_t largest_block = 1 << 29;
    const auto packed_size = reader.u32();
    const auto size = reader.u32();
    const Bytes packed = reader.take(packed_size);
    if (size > largest_block) throw Error("a compressed block claims to hold more than 512 MiB");
    if (size > buffer.capacity) buffer = {std::make_unique_for_overwrite<std::uint8_t[]>(size), size};
    uLongf written = size;
    if (zstd_) {
        written = ZSTD_decompressDCtx(zstd_.get(), buffer.bytes.get(), size, packed.data(), packed.size());
    } else if (uncompress(buffer.bytes.get(), &written, packed.data(), packed.size()) != Z_OK) {
        written = 0;
    }
    if (written != size || size == 0) throw Error("a block cannot be decompressed");
    return {buffer.bytes.get(), size};
}

}  // namespace braid::ftrace
