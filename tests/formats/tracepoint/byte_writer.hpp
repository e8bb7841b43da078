#pragma once

#include "simulate/byte_writer.hpp"

namespace braid::test {

using simulate::Abi;
using simulate::ByteWriter;

inline constexpr Abi all_abis[] = {
    {std::endian::little, 8}, {std::endian::little, 4}, {std::endian::big, 8}, {std::endian::big, 4}};

}  // namespace braid::test
