#pragma once

#include <cstdint>

// What braid's recorder learns of a process besides the kernel's records. perf refuses a file with a type of
// record that it does not know, so a note is a PERF_RECORD_READ of the dummy event, with more after its
// values.

namespace braid::kernel_abi {

struct ProcessNote {
    static constexpr std::uint32_t own_magic = 0x62726470;

    enum Kind : std::uint16_t { arguments = 1, status = 2 };
    enum Flag : std::uint16_t {
        is_cut = 1,
        /// The process has gained rights, so the kernel reported an exit although it ran on.
        is_detached = 2,
    };

    std::int32_t process = 0;
    std::int32_t thread = 0;
    std::uint64_t values[2] = {};
    std::uint32_t magic = own_magic;
    std::uint16_t kind = 0;
    std::uint16_t flags = 0;
    /// With arguments, the parent's ID. Otherwise the status as `wait` gives it.
    std::int32_t number = 0;
    /// Of the arguments that follow, each with a NUL after it.
    std::uint32_t size = 0;
};

static_assert(sizeof(ProcessNote) == 40);

/// The size of a record has 16 bits.
inline constexpr std::uint32_t most_argument_bytes = 65'000;

}  // namespace braid::kernel_abi
