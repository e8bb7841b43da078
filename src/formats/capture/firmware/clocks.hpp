#pragma once

#include "formats/capture/firmware/cores.hpp"
#include "formats/capture/loaded.hpp"

namespace braid::capture {

/// Chooses the one clock of a capture, and sets how each of `sources` and each slice of `loaded` is dated.
/// Instruction trace that cannot be put on that clock is removed. `note` hears of what the user should know.
timeline::TimeUnit choose_clock(std::vector<FirmwareSource>& sources, LoadedCapture& loaded,
                                std::uint64_t frequency, const std::function<void(const std::string&)>& note);

}  // namespace braid::capture
