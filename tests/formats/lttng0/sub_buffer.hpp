#pragma once

#include <algorithm>

#include "formats/tracepoint/byte_writer.hpp"

namespace braid::test {

/// One sub-buffer of a machine whose counter runs at 2 GHz, given as 8 GHz with a scale of 4.
class SubBuffer {
public:
    SubBuffer(Abi abi, bool aligns, std::uint64_t cycle, std::uint32_t lost = 0)
        : abi_(abi),
          aligns_(aligns),
          cycle_(cycle),
          lost_(lost),
          bytes_(ByteWriter(abi).padded("", header_size)) {}

    SubBuffer& number(std::uint64_t value, unsigned size) {
        align(size).bytes_.number(value, size);
        return *this;
    }
    SubBuffer& text(std::string_view value) {
        bytes_.string(value);
        return *this;
    }
    SubBuffer& align(unsigned size) {
        if (aligns_) bytes_.align(size);
        return *this;
    }
    SubBuffer& event(unsigned id, std::uint64_t cycle) {
        number(std::min(id, 31U) << 27 | (cycle & 0x7ffffff), 4);
        return id < 29 ? *this : number(id, 2);
    }
    SubBuffer& event_with_full_time(unsigned id, unsigned size, std::uint64_t cycle) {
        return number(29U << 27, 4).number(id, 2).number(size, 2).number(cycle, 8);
    }
    SubBuffer& declare(unsigned id, std::string_view name, std::string_view format,
                       std::string_view channel = "demo") {
        event(0, cycle_).text(channel).text(name).number(id, 2).number(4, 1);
        number(abi_.long_size, 1).number(abi_.long_size, 1).number(abi_.long_size, 1).number(aligns_, 1);
        return event(1, cycle_).text(channel).text(name).text(format);
    }

    std::string bytes(std::size_t size = 4096) const {
        return ByteWriter(abi_)
            .u64(cycle_)
            .u64(cycle_)
            .u32(0x00d6b7ed)
            .u8(2)
            .u8(6)
            .u8(abi_.long_size)
            .u8(aligns_ ? abi_.long_size : 0)
            .u64(1'300'000'000)
            .u64(0)
            .u64(8'000'000'000)
            .u32(4)
            .u32(bytes_.size())
            .u32(size)
            .u32(lost_)
            .u32(0)
            .add(bytes_.bytes().substr(header_size))
            .align(size)
            .bytes();
    }

private:
    static constexpr std::size_t header_size = 68;
    Abi abi_;
    bool aligns_;
    std::uint64_t cycle_;
    std::uint32_t lost_;
    ByteWriter bytes_;
};

}  // namespace braid::test
