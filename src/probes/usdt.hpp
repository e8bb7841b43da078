#pragma once

#include "kernel_abi/probe_types.hpp"
#include "symbols/elf_file.hpp"

namespace braid::probes {

struct UsdtArgument {
    const kernel_abi::ProbeType* type = nullptr;
    /// In the assembler's syntax.
    std::string operand;
};

/// One place of a statically defined probe.
struct UsdtSite {
    /// `PROVIDER:NAME`
    std::string name;
    /// As linked. The program skips the probe while its semaphore is 0, unless the address of that is 0.
    std::uint64_t address = 0;
    std::uint64_t semaphore = 0;
    std::vector<UsdtArgument> arguments;
};

/// From the `stapsdt` notes. Those that are cut short are left out.
std::vector<UsdtSite> read_usdt_sites(const symbols::ElfFile& file);

/// What an argument is called unless the user names it.
inline std::string usdt_argument_name(std::size_t index) {
    return "arg" + std::to_string(index + 1);
}

}  // namespace braid::probes
