#include "formats/perf/aux_slices.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <utility>

#include "base/quantity.hpp"
#include "base/sort_stably.hpp"

namespace braid::perf {
namespace {

/// The kernel announces each byte once. Without a bound, every AUX record could cost the whole stream again.
constexpr std::uint64_t most_repeats = 4;

std::uint64_t end_of(const AuxChunk& chunk) {
    return chunk.position + std::min<std::uint64_t>(chunk.bytes.size(), ~chunk.position);
}

AuxChunk part_of(AuxChunk chunk, std::uint64_t start, std::uint64_t end) {
    const std::uint64_t skipped = start - chunk.position;
    chunk.bytes = clip(chunk.bytes, skipped, end - start);
    chunk.file_offset += skipped;
    chunk.position = start;
    return chunk;
}

/// What the file has of one AUX buffer's stream.
class SavedStream {
public:
    void add(const AuxChunk& chunk) {
        chunks_.push_back(chunk);
        size_ += chunk.bytes.size();
    }

    /// Padding makes chunks overlap a little, and snapshots repeat what the last one had.
    void remove_overlaps() {
        sort_stably(chunks_, &AuxChunk::position);
        std::vector<AuxChunk> kept;
        for (const AuxChunk& chunk : chunks_) {
            if (!kept.empty() && end_of(kept.back()) > chunk.position) {
                AuxChunk& last = kept.back();
                const Bytes shared = part_of(last, chunk.position, end_of(chunk)).bytes;
                const std::size_t certain = shared.size() - std::min(shared.size(), most_padding);
                if (!std::ranges::equal(shared.first(certain), chunk.bytes.first(certain))) {
                    strays_.push_back(chunk);
                    continue;
                }
                if (end_of(chunk) < end_of(last)) continue;
                last = part_of(last, last.position, chunk.position);
                if (last.bytes.empty()) kept.pop_back();
            }
            kept.push_back(chunk);
        }
        chunks_ = std::move(kept);
    }

    /// Adds a slice for each unbroken run of the announced bytes, and returns how many bytes it has.
    std::uint64_t cut(const Announcement& announced, std::vector<AuxSlice>& slices) {
        const std::uint64_t end = announced.position + announced.size;
        std::uint64_t reached = announced.position;
        std::uint64_t found = 0;
        for (auto chunk = std::ranges::upper_bound(chunks_, reached, {}, end_of);
             chunk != chunks_.end() && chunk->position < end; ++chunk) {
            const AuxChunk part = part_of(*chunk, std::max(reached, chunk->position), end);
            if (found == 0 || part.position != reached) {
                slices.push_back(announced.slice);
                slices.back().lacks_start |= part.position != reached || std::exchange(has_skipped_, false);
            }
            slices.back().parts.push_back(part);
            reached = end_of(part);
            found += part.bytes.size();
        }
        claimed_ += found;
        if (claimed_ > most_repeats * size_) {
            throw Error("its AUX records announce the same bytes more than the limit of " +
                        std::to_string(most_repeats) + " times");
        }
        has_skipped_ = reached != end;
        claims_.push_back(&announced);
        return found;
    }

    /// Adds the trace that no record announced, as when those were lost.
    void add_rest(const AuxSlice& model, std::vector<AuxSlice>& slices) {
        constexpr std::size_t least_size = 16;
        sort_stably(claims_, &Announcement::position);
        auto claim = claims_.begin();
        const auto add_part = [&](const AuxChunk& part) {
            if (part.bytes.size() < least_size ||
                std::ranges::all_of(part.bytes, [](auto byte) { return byte == 0; }))
                return;
            AuxSlice& slice = slices.emplace_back(model);
            slice.parts = {part};
            slice.cpu = part.cpu;
            slice.tid = part.tid > 0 ? part.tid : timeline::no_id;
            slice.end = claim == claims_.end() ? model.end : (*claim)->slice.begin;
            slice.begin = std::min(slice.end, claim == claims_.begin() ? model.begin : claim[-1]->slice.end);
        };
        std::uint64_t reached = 0;
        for (const AuxChunk& chunk : chunks_) {
            reached = std::max(reached, chunk.position);
            for (; claim != claims_.end() && (*claim)->position < end_of(chunk); ++claim) {
                if ((*claim)->position > reached) add_part(part_of(chunk, reached, (*claim)->position));
                reached = std::max(reached, (*claim)->position + (*claim)->size);
            }
            if (reached < end_of(chunk)) add_part(part_of(chunk, reached, end_of(chunk)));
        }
        std::ranges::for_each(strays_, add_part);
    }

private:
    std::vector<AuxChunk> chunks_;
    std::vector<AuxChunk> strays_;  ///< At the place of another, with other bytes
    std::vector<const Announcement*> claims_;
    std::uint64_t size_ = 0;
    std::uint64_t claimed_ = 0;
    bool has_skipped_ = false;
};

}  // namespace

void cut_slices(AuxTrace& trace, const std::vector<Announcement>& announcements, execution::Piece moments) {
    using timeline::no_id;
    std::map<std::pair<std::int32_t, std::int32_t>, SavedStream> streams;
    for (const AuxChunk& chunk : trace.header->aux_chunks()) {
        streams[{chunk.cpu, chunk.cpu == no_id ? chunk.tid : 0}].add(chunk);
    }
    for (auto& [owner, stream] : streams) {
        stream.remove_overlaps();
    }
    std::uint64_t unsaved = 0;
    for (const Announcement& announced : announcements) {
        const AuxSlice& slice = announced.slice;
        auto stream = streams.find({slice.cpu, 0});
        if (stream == streams.end()) stream = streams.find({no_id, slice.tid});
        const std::uint64_t found = stream == streams.end() ? 0 : stream->second.cut(announced, trace.slices);
        // A record that does not say whose it is matches no stream, whose bytes are then all read
        // unannounced.
        const bool is_anonymous = slice.cpu == no_id && slice.tid == no_id;
        if (!(slice.flags & PERF_AUX_FLAG_OVERWRITE) && !is_anonymous) unsaved += announced.size - found;
    }
    const std::uint64_t format =
        announcements.empty() ? 0 : announcements.front().slice.flags & aux_format_mask;
    for (auto& [owner, stream] : streams) {
        stream.add_rest({.flags = format, .begin = moments.begin, .end = moments.end}, trace.slices);
    }
    sort_stably(trace.slices, &AuxSlice::end);
    if (unsaved != 0) {
        trace.code_map->warnings().note(trace.header->name() + ": " + format_size(unsaved) +
                                        " of instruction trace was made but not saved; record with a larger "
                                        "buffer, or with an address filter");
    }
}

}  // namespace braid::perf
