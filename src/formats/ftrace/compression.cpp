#include "formats/ftrace/compression.hpp"

#include <zlib.h>
#include <zstd.h>

namespace braid::ftrace {
namespace {

constexpr const char* undoing = "undo its compression with 'trace-cmd convert --compression none'";

}  // namespace

Decompressor::Decompressor(std::string_view algorithm, std::uint64_t file_size)
    : budget_(file_size, undoing) {
    if (algorithm == "zstd") {
        zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
    } else if (algorithm != "zlib") {
        throw Error("'" + std::string(algorithm) + "' is not a known algorithm; " + undoing);
    }
}

Bytes Decompressor::expand(ByteReader& reader, BlockBuffer& buffer) {
    const auto packed_size = reader.u32();
    const auto size = reader.u32();
    const Bytes packed = reader.take(packed_size);
    if (size > buffer.capacity) {
        budget_.spend(size - buffer.capacity);
        buffer = {std::make_unique_for_overwrite<std::uint8_t[]>(size), size};
    }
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
