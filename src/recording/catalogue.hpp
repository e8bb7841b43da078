#pragma once

#include "recording/description.hpp"
#include "recording/pool.hpp"

namespace braid::recording {

/// A description in the pieces that a site passes.
struct Declaration {
    const char* fields;
    const char* name;
    const void* numbers;
    size_t number_count;
};

/// `*`, `?` and `[a-z]`. Unlike fnmatch, it never allocates.
bool glob_matches(const char* glob, size_t size, const char* name);
/// The same, except that a span also goes by the names of its ends, as in a trace.
bool glob_selects(const char* glob, size_t size, Role role, const char* name);

/// Whether the pool's rules turn the event on.
bool is_wanted(const Pool& pool, const Declaration& declaration);

/// Returns the event's ID, entering its description unless some process has already. BRAID_OFF_ if the table
/// is full.
unsigned enter_description(const Pool& pool, const Declaration& declaration);

}  // namespace braid::recording
