#include "recording/layout.hpp"

#include <fcntl.h>

#include "recording/system.hpp"

namespace braid::recording {

Incompatibility Incompatibility::of_file(int file, uint32_t magic) {
    uint32_t start[2] = {};
    if (pread(file, start, sizeof start, 0) != sizeof start) return {};
    return {.version =
                start[0] == magic && is_other_version(start[1]) && !can_be_drained(start[1]) ? start[1] : 0,
            .byte_order = start[0] == __builtin_bswap32(magic)};
}

Incompatibility Incompatibility::of_pool(int file, const char* path) {
    if (const Incompatibility pool = of_file(file, pool_magic)) return pool;
    return of_file(File(Path("%s.ledger", path), O_RDONLY | O_NONBLOCK).get(), ledger_magic);
}

}  // namespace braid::recording
