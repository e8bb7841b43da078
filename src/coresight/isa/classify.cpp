#include "coresight/isa/sets.hpp"

namespace braid::coresight {

Instruction classify(Isa isa, std::uint64_t address, std::uint32_t opcode) {
    if (isa > Isa::a64) return {};
    return isa::with_set(isa, [&](auto set) { return set.classify(address, opcode); });
}

}  // namespace braid::coresight
