#pragma once

#include "timeline/clock.hpp"

namespace braid::timeline {

/// How one source's times come onto the timeline.
struct Alignment {
    enum class Quality : std::uint8_t { exact, estimated, manual, unknown };

    Quality quality = Quality::unknown;
    /// The largest error of an estimate.
    Time bound = 0;
    /// For people: "through CLOCK_MONOTONIC".
    std::string explanation;
    /// Set when the result rests on something that the traces do not confirm.
    std::string warning;
    ClockMap map;
};

std::string_view quality_name(Alignment::Quality quality);

struct SourceClock {
    /// For messages.
    std::string path;
    ClockInfo clock;
};

/// One for each source. The timeline takes the clock of the source that knows most about other clocks.
std::vector<Alignment> align_clocks(const std::vector<SourceClock>& sources);

}  // namespace braid::timeline
