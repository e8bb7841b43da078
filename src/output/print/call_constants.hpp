#pragma once

#include <span>
#include <string>

#include "kernel_abi/call_signatures.hpp"

namespace braid::output {

/// The kinds of processor on which constants have different values. Each is a bit.
enum Processor : std::uint8_t {
    /// Only what is the same on all the others gets a name.
    unknown_processor = 1,
    x86 = 2,
    arm = 4,
    powerpc = 8,
    /// Those that take all from asm-generic, such as RISC-V.
    generic_processor = 16,
    /// MIPS, SPARC, Alpha and PA-RISC, on which so much differs that nothing gets a name.
    unlike_processor = 32,
};

/// From a name that `uname -m` gives.
Processor processor_named(std::string_view machine);

/// Writes the value of an argument as strace does: `O_RDONLY|O_CLOEXEC`, `SEEK_SET`, `SIGINT`. What has no
/// name is in hexadecimal. It takes at most `longest_constant` bytes.
char* put_constant(char* out, kernel_abi::Argument kind, std::uint64_t value, Processor processor);
inline constexpr std::size_t longest_constant = 512;

/// Writes ` ENOENT (No such file or directory)`, or nothing if the number has no name.
char* put_error(char* out, int number, Processor processor);

}  // namespace braid::output
