#pragma once

#include <memory>

#include "base/byte_reader.hpp"
#include "base/expansion_budget.hpp"

struct ZSTD_DCtx_s;

namespace braid::ftrace {

/// Reused from one block to the next.
struct BlockBuffer {
    std::unique_ptr<std::uint8_t[]> bytes;
    std::size_t capacity = 0;
};

class Decompressor {
public:
    /// Throws Error for an algorithm that is not known.
    Decompressor(std::string_view algorithm, std::uint64_t file_size);

    /// Takes a block with its two sizes from `reader`, and expands it into `buffer`. Throws Error.
    Bytes expand(ByteReader& reader, BlockBuffer& buffer);

private:
    /// Null for zlib.
    std::shared_ptr<ZSTD_DCtx_s> zstd_;
    ExpansionBudget budget_;
};

}  // namespace braid::ftrace
