#pragma once

#include <braid/detail/writer.h>

// The pool, the ledger and the mailbox share one version, and a change to any of them raises it. So that any
// two versions can tell each other apart, these never change: the magic number and the version that start the
// two files, the mailbox's signature and version, the files' names, and their locks.

namespace braid::recording {

inline constexpr uint32_t layout_version = 2;

inline constexpr uint32_t pool_magic = 0x62726470;
inline constexpr uint32_t ledger_magic = 0x6272646C;

/// Each version so far has only put unused words to use, so what an earlier one left can still be drained.
constexpr bool can_be_drained(uint32_t version) {
    return version >= 1 && version <= layout_version;
}

/// Whether this could be the version of another release. A number outside that range means a damaged file.
constexpr bool is_other_version(uint32_t version) {
    return version != layout_version && version >= 1 && version <= 0xFF;
}

/// How a pool or a ledger differs from what this build writes. Such a file may well be intact, but this build
/// must not change it.
struct Incompatibility {
    /// The file's layout version if it is later than this build's, and otherwise zero.
    uint32_t version = 0;
    bool byte_order = false;

    static Incompatibility of_file(int file, uint32_t magic);
    /// Looks at a pool, and at the ledger beside `path`.
    static Incompatibility of_pool(int file, const char* path);
    explicit operator bool() const { return version != 0 || byte_order; }
};

}  // namespace braid::recording
