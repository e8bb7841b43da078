#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace braid::symbols {

class Disassembler {
public:
    enum class Mode : std::uint8_t { a32, t32, a64, x86_32, x86_64 };

    struct Instruction {
        std::uint64_t address = 0;
        std::string text;
    };

    Disassembler() = default;
    Disassembler(const Disassembler&) = delete;
    Disassembler& operator=(const Disassembler&) = delete;
    ~Disassembler();

    /// All of `code`, which lies at `address`. What Capstone does not know is given as a number.
    std::vector<Instruction> disassemble(Mode mode, std::uint64_t address, Bytes code);

private:
    std::array<std::size_t, 5> handles_{};
};

}  // namespace braid::symbols
