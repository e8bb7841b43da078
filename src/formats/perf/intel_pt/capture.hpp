#pragma once

#include <intel-pt.h>

#include <algorithm>

#include "formats/perf/auxtrace.hpp"
#include "formats/perf/intel_pt/code.hpp"

namespace braid::perf::intel_pt {

/// Consecutive bytes of a buffer that lie together in the file.
struct Fragment {
    AuxChunk chunk;
    const AuxSlice* slice = nullptr;
};

/// Part of one buffer's stream. One that follows another without a gap starts at a PSB.
struct Segment {
    std::vector<Fragment> fragments;
    execution::Piece times;
    bool follows_loss = false;
    bool is_continued = false;
    /// Where the next segment starts to execute; 0 if tracing is off there.
    std::uint64_t next_address = 0;
};

struct CodeOfBothModes {
    Code of_32_bits{false};
    Code of_64_bits{true};
};

/// What the decoders of a file share.
struct Capture {
    AuxTrace trace;
    pt_config config{};
    /// Only if the trace has timestamps that lead to the times of the records.
    std::optional<TimeConversion> conversion;
    bool has_snapshots = false;
    /// Those that no decoder is using. The code map's lock guards this.
    std::vector<std::unique_ptr<CodeOfBothModes>> idle_code;

    /// A TSC packet has 56 bits, and the chunk's reference the rest.
    execution::Time time_of(std::uint64_t counter, const AuxChunk& chunk) const {
        const auto distance = static_cast<std::int64_t>((counter - chunk.reference) << 8) >> 8;
        return std::clamp((*conversion)(chunk.reference + distance), -execution::furthest_time,
                          execution::furthest_time);
    }
};

/// Joins each buffer's slices, and cuts them again where decoding can start. In order of time, if it is
/// known.
std::vector<Segment> cut_into_segments(const Capture& capture);

/// Copies up to `limit` bytes from the start of the fragments, since libipt wants them in one place.
std::vector<std::uint8_t> gather(std::span<const Fragment> fragments, std::size_t limit = SIZE_MAX);

std::unique_ptr<execution::PieceDecoder> make_decoder(Capture& capture, const Segment& segment,
                                                      bool wants_times);

}  // namespace braid::perf::intel_pt
