#include "coresight/isa/encodings.hpp"

namespace braid::coresight {

Instruction classify(Isa isa, std::uint64_t address, std::uint32_t opcode) {
    return isa::classify_any(isa, address, opcode);
}

}  // namespace braid::coresight
