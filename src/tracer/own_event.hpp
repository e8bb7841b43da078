#pragma once

#include <braid/detail/writer.h>

namespace braid::tracer {

/// An event that the library itself records. It does without <braid/trace.h>, which needs C++'s library.
struct OwnEvent {
    const char* name;
    const char* fields;
    braid_site site = BRAID_NEW_SITE_;

    /// `values` are laid out as `fields` says. `second` chooses the description's second ID.
    __attribute__((always_inline)) void record(const void* values, size_t size, bool second = false) {
        constexpr int64_t no_numbers[] = {0};
        unsigned id = BRAID_STATE_(&site);
        if (BRAID_UNLIKELY_(id == BRAID_UNKNOWN_))
            id = braid_1_resolve(&site, &braid_1_module, fields, name, no_numbers, 1);
        braid_cursor cursor;
        if (id == BRAID_OFF_ || !braid_begin_(&cursor, &site, id + second, size)) return;
        __builtin_memcpy(cursor.place, values, size);
        cursor.place += size;
        braid_commit_(&cursor);
    }
};

}  // namespace braid::tracer
