#pragma once

#include <braid/detail/writer.h>

namespace braid::tracer {

/// An event that the library itself records. It does without <braid/trace.h>, which needs C++'s library.
struct OwnEvent {
    const char* name;
    const char* fields;
    braid_site site = BRAID_NEW_SITE_;

    /// `second` chooses the description's second ID.
    template <typename... Values>
    __attribute__((always_inline)) void record(bool second, Values... values) {
        constexpr int64_t no_numbers[] = {0};
        unsigned id = BRAID_STATE_(&site);
        if (BRAID_UNLIKELY_(id == BRAID_UNKNOWN_))
            id = braid_2_resolve(&site, &braid_2_module, fields, name, no_numbers, 1);
        braid_cursor cursor;
        if (id == BRAID_OFF_ || !braid_begin_(&cursor, &site, id + second, (sizeof values + ...))) return;
        ((__builtin_memcpy(cursor.place, static_cast<const void*>(&values), sizeof values),
          cursor.place += sizeof values),
         ...);
        braid_commit_(&cursor);
    }
};

}  // namespace braid::tracer
