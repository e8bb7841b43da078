#include <linux/perf_event.h>

#include <algorithm>
#include <map>

#include "formats/perf/intel_pt/capture.hpp"

namespace braid::perf::intel_pt {
namespace {

using Stream = std::vector<Fragment>;

constexpr std::string_view psb = "\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82\x02\x82";
/// Bounds both the memory for decoding and what is decoded before a window.
constexpr std::size_t segment_size = 256 << 10;

void drop_start(AuxChunk& chunk, std::size_t size) {
    chunk.bytes = chunk.bytes.subspan(size);
    chunk.file_offset += size;
    chunk.position += size;
}

/// A snapshot repeats the end of the one before unless the buffer has wrapped since. If so, this joins them
/// at a PSB near the earlier one's end, which its timestamp makes unique.
bool remove_overlap(AuxChunk& earlier, AuxChunk& later) {
    const std::string_view first = as_text(earlier.bytes);
    const std::string_view second = as_text(later.bytes);
    // From the last PSB that has so many bytes after it.
    const auto join = [&](std::size_t least_tail, bool only_at_start) {
        const std::size_t least_size = psb.size() + least_tail;
        const std::size_t start =
            first.size() < least_size ? psb.npos : first.rfind(psb, first.size() - least_size);
        if (start == psb.npos) return false;
        const std::size_t repeated = second.find(first.substr(start, first.size() - start - most_padding));
        if (repeated == psb.npos || (only_at_start && repeated != second.find(psb))) return false;
        earlier.bytes = earlier.bytes.first(start);
        drop_start(later, repeated);
        return true;
    };
    // A timestamp alone is enough where the later one starts after the PSB before.
    constexpr std::size_t timestamp_size = 8;
    return join(2 * psb.size(), false) || join(timestamp_size + most_padding, true);
}

bool continues(Fragment& last, Fragment& next, bool has_snapshots) {
    if (has_snapshots && remove_overlap(last.chunk, next.chunk)) return true;
    const bool is_new_slice = last.slice != next.slice;
    if (is_new_slice && last.slice->flags & PERF_AUX_FLAG_TRUNCATED) return false;
    const std::uint64_t padding = last.chunk.position + last.chunk.bytes.size() - next.chunk.position;
    if (padding > most_padding) return false;
    last.chunk.bytes = last.chunk.bytes.first(last.chunk.bytes.size() -
                                              std::min<std::size_t>(padding, last.chunk.bytes.size()));
    return true;
}

struct Start {
    std::uint64_t address = 0;
    std::optional<execution::Time> time;
};

/// What the first PSB says.
Start read_start(const Capture& capture, const Stream& fragments) {
    std::vector<std::uint8_t> bytes = gather(fragments, 512);
    pt_config config = capture.config;
    config.begin = bytes.data();
    config.end = bytes.data() + bytes.size();
    const std::unique_ptr<pt_packet_decoder, void (*)(pt_packet_decoder*)> decoder(
        pt_pkt_alloc_decoder(&config), pt_pkt_free_decoder);
    Start start;
    if (pt_pkt_sync_forward(decoder.get()) < 0) return start;
    for (pt_packet packet;
         pt_pkt_next(decoder.get(), &packet, sizeof packet) >= 0 && packet.type != ppt_psbend;) {
        if (packet.type == ppt_tsc && capture.conversion)
            start.time = capture.time_of(packet.payload.tsc.tsc, fragments.front().chunk);
        if (packet.type != ppt_fup) continue;
        start.address = packet.payload.ip.ip;
        if (packet.payload.ip.ipc == pt_ipc_sext_48)
            start.address = static_cast<std::int64_t>(start.address << 16) >> 16;
    }
    return start;
}

void cut_stream(const Capture& capture, const Stream& stream, bool follows_loss,
                std::vector<Segment>& segments) {
    const std::size_t first = segments.size();
    segments.push_back({.follows_loss = follows_loss});
    std::size_t size = 0;
    for (Fragment fragment : stream) {
        for (;;) {
            const std::size_t cut =
                as_text(fragment.chunk.bytes).find(psb, segment_size - std::min(size, segment_size));
            Fragment& kept = segments.back().fragments.emplace_back(fragment);
            size += fragment.chunk.bytes.size();
            if (cut == psb.npos) break;
            kept.chunk.bytes = kept.chunk.bytes.first(cut);
            drop_start(fragment.chunk, cut);
            segments.back().is_continued = true;
            segments.emplace_back();
            size = 0;
        }
    }
    for (std::size_t index = first; index < segments.size(); ++index) {
        Segment& segment = segments[index];
        const Start start = read_start(capture, segment.fragments);
        if (index != first) segments[index - 1].next_address = start.address;
        if (!capture.conversion) continue;
        const execution::Time earliest =
            index != first ? segments[index - 1].times.begin : stream.front().slice->begin;
        segment.times.begin = index != first ? std::max(start.time.value_or(earliest), earliest)
                                             : start.time.value_or(earliest);
        segment.times.end = std::max(segment.fragments.back().slice->end, segment.times.begin);
        if (index != first && start.time) segments[index - 1].times.end = segment.times.begin;
    }
}

}  // namespace

std::vector<std::uint8_t> gather(std::span<const Fragment> fragments, std::size_t limit) {
    std::vector<std::uint8_t> bytes;
    for (const Fragment& fragment : fragments) {
        const Bytes more =
            fragment.chunk.bytes.first(std::min(fragment.chunk.bytes.size(), limit - bytes.size()));
        bytes.insert(bytes.end(), more.begin(), more.end());
    }
    return bytes;
}

std::vector<Segment> cut_into_segments(const Capture& capture) {
    std::map<std::uint32_t, std::vector<Stream>> buffers;
    for (const AuxSlice& slice : capture.trace.slices) {
        for (const AuxChunk& chunk : slice.parts) {
            if (chunk.bytes.empty()) continue;
            Fragment fragment = {chunk, &slice};
            std::vector<Stream>& streams = buffers[chunk.buffer];
            if (streams.empty() || !continues(streams.back().back(), fragment, capture.has_snapshots))
                streams.emplace_back();
            streams.back().push_back(fragment);
        }
    }
    std::vector<Segment> segments;
    for (const auto& [buffer, streams] : buffers) {
        for (const Stream& stream : streams) {
            cut_stream(capture, stream, &stream != &streams.front(), segments);
        }
    }
    std::ranges::sort(segments, {}, [](const Segment& segment) {
        return std::pair(segment.times.begin, segment.fragments.front().chunk.file_offset);
    });
    return segments;
}

}  // namespace braid::perf::intel_pt
