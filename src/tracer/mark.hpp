#pragma once

#include <braid/detail/writer.h>

namespace braid::tracer {

/// Notes in the site which arguments the format takes, so that a mark need not read it again.
void plan_mark(braid_mark_site& site, const char* format);

}  // namespace braid::tracer
