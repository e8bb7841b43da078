#include "symbols/disassembler.hpp"

#include <capstone.h>

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "symbols/late_library.hpp"

namespace braid::symbols {
namespace {

struct Capstone : LateLibrary {
    Capstone()
        : LateLibrary("libcapstone.so." + std::to_string(CS_API_MAJOR), "disassembling",
                      "libcapstone" + std::to_string(CS_API_MAJOR)) {}

    BRAID_LATE_FUNCTION(cs_open);
    BRAID_LATE_FUNCTION(cs_close);
    BRAID_LATE_FUNCTION(cs_disasm);
    BRAID_LATE_FUNCTION(cs_free);
};

const Capstone& capstone() {
    static const Capstone loaded;
    return loaded;
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): there is no handle until Capstone has loaded
Disassembler::~Disassembler() {
    for (csh& handle : handles_) {
        if (handle != 0) capstone().cs_close(&handle);
    }
}

std::vector<Disassembler::Instruction> Disassembler::disassemble(Mode mode, std::uint64_t address,
                                                                 Bytes code) {
    constexpr std::pair<cs_arch, cs_mode> engines[] = {{CS_ARCH_ARM, CS_MODE_ARM},
                                                       {CS_ARCH_ARM, CS_MODE_THUMB},
                                                       {CS_ARCH_ARM64, CS_MODE_ARM},
                                                       {CS_ARCH_X86, CS_MODE_32},
                                                       {CS_ARCH_X86, CS_MODE_64}};
    const auto number = static_cast<std::size_t>(mode);
    csh& handle = handles_[number];
    if (handle == 0 &&
        capstone().cs_open(engines[number].first, engines[number].second, &handle) != CS_ERR_OK)
        throw Error("this build of Capstone cannot disassemble the traced code");

    std::vector<Instruction> listed;
    while (!code.empty()) {
        cs_insn* found = nullptr;
        const std::size_t count = capstone().cs_disasm(handle, code.data(), code.size(), address, 0, &found);
        std::size_t size = 0;
        for (const cs_insn& each : std::span(found, count)) {
            listed.push_back({each.address, fmt::format("{}{}{}", +each.mnemonic, each.op_str[0] ? " " : "",
                                                        +each.op_str)});
            size += each.size;
        }
        capstone().cs_free(found, count);
        if (count == 0) {
            const bool is_narrow = mode == Mode::t32 && code.size() >= 2 && code[1] < 0xe8;
            size = std::min<std::size_t>(mode >= Mode::x86_32 ? 1 : is_narrow ? 2 : 4, code.size());
            std::uint32_t opcode = 0;
            for (std::size_t index = 0; index < size; ++index) {
                opcode |= std::uint32_t{code[index]} << index * 8;
            }
            if (mode == Mode::t32 && size == 4) opcode = std::rotl(opcode, 16);
            listed.push_back({address, fmt::format("{} {:#x}", size == 1 ? ".byte" : ".inst", opcode)});
        }
        code = code.subspan(size);
        address += size;
    }
    return listed;
}

}  // namespace braid::symbols
