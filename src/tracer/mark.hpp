#pragma once

#include <braid/detail/writer.h>

namespace braid::tracer {

/// Room for `argNN TYPE;` for each value, and for `errno i32;`.
using MarkFields = char[BRAID_MOST_FIELDS_ * 12 + 16];

/// Works out once what the format takes. `fields` stays empty if a reader can tell that by itself.
void plan_mark(braid_mark_site& site, const char* format, MarkFields& fields);

}  // namespace braid::tracer
