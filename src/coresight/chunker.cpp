#include "coresight/chunker.hpp"

#include <algorithm>
#include <bitset>
#include <utility>

namespace braid::coresight {
namespace {

/// After a synchronisation point, the first address, context and timestamp may take this many bytes to
/// arrive.
constexpr std::size_t settling_size = 256;
/// Linux synchronises every 4 KiB, and most debuggers more often.
constexpr std::size_t usual_lead_in = 5 << 10;
constexpr std::size_t longest_lead_in = 80 << 10;

/// The last `size` bytes of `source` in `older` and `newer`, or as many as there are.
StoredRuns tail_of(const StoredRuns& older, const StoredRuns& newer, std::uint8_t source, std::size_t size) {
    std::vector<Run> kept_runs;
    for (const StoredRuns* part : {&newer, &older}) {
        for (auto run = part->runs.rbegin(); run != part->runs.rend() && size != 0; ++run) {
            if (run->source != source) continue;
            Run& kept = kept_runs.emplace_back(*run);
            if (kept.size > size) {
                const auto skip = static_cast<std::uint32_t>(kept.size - size);
                kept.phase = kept.framed ? (run->phase + skip) % 15 : 0;
                kept.base = run->offset(skip) - kept.phase;
                kept.bytes += skip;
                kept.size -= skip;
                kept.after_barrier = false;
            }
            size -= kept.size;
        }
    }
    StoredRuns tail;
    std::ranges::reverse(kept_runs);
    for (const Run& run : kept_runs) {
        tail.append(run);
    }
    tail.link();
    return tail;
}

}  // namespace

void StoredRuns::append(const Run& run) {
    runs.push_back(run);
    bytes.insert(bytes.end(), run.bytes, run.bytes + run.size);
}

void StoredRuns::link() {
    const std::uint8_t* place = bytes.data();
    for (Run& run : runs) {
        run.bytes = place;
        place += run.size;
    }
}

Chunker::Chunker(Framing framing, const SourceTable& sources, Bytes capture, std::size_t chunk_size)
    : sources_(sources),
      rest_(capture),
      chunk_size_(chunk_size),
      unpacker_(
          framing,
          [this](std::span<const Run> runs) {
              for (const Run& run : runs) {
                  sizes_[run.source] += run.size;
                  if (sources_.find(run.source) != nullptr) body_->append(run);
              }
          },
          sources.only_source()) {}

bool Chunker::cut(Chunk& chunk) {
    if (rest_.empty()) return false;
    const std::size_t size = std::min(rest_.size(), chunk_size_);
    body_ = &chunk.body;
    body_->runs.clear();
    body_->bytes.clear();
    body_->bytes.reserve(size);
    unpacker_.push(rest_.first(size));
    rest_ = rest_.subspan(size);
    if (rest_.empty()) unpacker_.finish();
    body_->link();

    std::bitset<source_limit> seen;
    for (const Run& run : body_->runs) {
        if (seen[run.source]) continue;
        seen.set(run.source);
        StoredRuns& lead_in = lead_ins_[run.source];
        chunk.members.push_back(
            {run.source, std::exchange(lead_in, next_lead_in(lead_in, *body_, run.source))});
    }
    return true;
}

StoredRuns Chunker::next_lead_in(const StoredRuns& old, const StoredRuns& body, std::uint8_t source) const {
    // Software trace adds up its timestamps from the very start.
    const Protocol protocol = sources_.find(source)->config.protocol;
    if (protocol == Protocol::itm || protocol == Protocol::stm) return {};
    const std::size_t zeros = protocol == Protocol::etm3 || protocol == Protocol::ptm ? 5 : 11;
    const std::string sync = std::string(zeros, '\0') + '\x80';
    for (const std::size_t size : {usual_lead_in, longest_lead_in}) {
        const StoredRuns tail = tail_of(old, body, source, size);
        const std::string_view text = as_text(tail.bytes);
        std::size_t place = text.rfind(sync, text.size() - std::min(text.size(), settling_size));
        if (place == text.npos && text.size() < size) place = text.find(sync);
        if (place != text.npos) return tail_of({}, tail, source, text.size() - place);
    }
    return {};
}

void Chunker::count_bytes(Statistics& statistics) const {
    for (std::size_t id = 0; id < source_limit; ++id) {
        statistics.sources[id].bytes = sizes_[id];
    }
    statistics.unassigned_bytes = unpacker_.unassigned_bytes();
}

}  // namespace braid::coresight
