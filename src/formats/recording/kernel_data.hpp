#pragma once

#include "formats/recording/listed_files.hpp"

namespace braid::recording {

/// Opens a recording's `perf.data` and the numbered files before it, oldest first. Each has the gap before
/// it, if the one before was trimmed or cannot be read. `clock` has the recording's samples of their clock.
std::vector<formats::Source> open_kernel_data(const std::string& folder, const ListedFiles& listed,
                                              const timeline::ClockLink& clock,
                                              const std::shared_ptr<process::Symbolizer>& symbolizer,
                                              formats::Context& context);

/// In bytes.
std::uint64_t size_of_kernel_data(const std::string& folder);

}  // namespace braid::recording
