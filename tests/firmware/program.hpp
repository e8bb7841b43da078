#pragma once

#include <optional>

#include "base/error.hpp"
#include "support/compiler.hpp"
#include "support/files.hpp"

namespace braid::test {

inline constexpr const char* cortex_m_compiler = "arm-linux-gnueabihf-gcc";

/// Links program.S with its vector table at `address`, and returns the path; nothing without the compiler.
inline std::optional<std::string> link_cortex_m_program(const std::string& folder,
                                                        const std::string& address) {
    if (!has_program(cortex_m_compiler)) return std::nullopt;
    std::string path = folder + "/" + address + ".elf";
    const Outcome linked =
        run({cortex_m_compiler, "-nostdlib", "-static", "-Wl,-n,--build-id=none,-e,main,-Ttext=" + address,
             source_path("tests/firmware/program.S"), "-o", path});
    if (linked.status != 0) throw Error(linked.errors);
    return path;
}

}  // namespace braid::test
