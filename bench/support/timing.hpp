#pragma once

#include <functional>

#include "support/process.hpp"

namespace braid::bench {

double seconds_taken(const std::function<void()>& work);

/// Wall time of a whole process whose output is discarded. Throws Error if it fails.
double process_seconds(test::Command command);

/// The most anonymous memory, in MiB, that a process held when sampled each millisecond. Mapped files do
/// not count, since the kernel can drop their pages. Throws Error if the process fails.
double peak_private_mebibytes(test::Command command);

}  // namespace braid::bench
