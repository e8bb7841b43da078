#include "execution/reader.hpp"

#include <algorithm>

#include "base/interruption.hpp"
#include "base/progress.hpp"

namespace braid::execution {

Reader::Reader(Trace& trace, Order order, Window window, Detail detail)
    : trace_(trace),
      order_(order == Order::any && !window.is_whole() ? Order::by_thread : order),
      window_(window),
      has_times_(order_ != Order::any && trace.has_times()),
      most_at_once_(trace.most_at_once()) {
    using enum PieceReader::Dating;
    options_ = {has_times_ ? window : Window{}, detail,
                has_times_             ? stamped
                : order_ == Order::any ? none
                                       : counted,
                trace.is_adrift ? Timing::unaligned : trace.timing()};
    trace.code_map().defer_warnings();
}

/// A piece that fits in one chunk is decoded wholly ahead. But each that is open holds a chunk or two.
std::size_t Reader::steps_per_chunk(const Piece& piece) {
    while (!ends_.empty() && (!has_times_ || ends_.top() < piece.begin)) {
        ends_.pop();
    }
    ends_.push(piece.end);
    return std::clamp<std::size_t>((256 << 10) / std::min(ends_.size(), most_at_once_), 256, 128 << 10);
}

void Reader::look_ahead() {
    // Many pieces are short, so a core needs several to stay busy.
    const std::size_t most_ahead = std::min(4 * trace_.jobs().count() - 3, 16U);
    const std::vector<Piece>& pieces = trace_.pieces();
    for (; ahead_.size() < most_ahead && next_piece_ < pieces.size(); ++next_piece_) {
        if (has_times_ && pieces[next_piece_].begin > window_.to) break;
        if (has_times_ && pieces[next_piece_].end < window_.from) continue;
        options_.steps_per_chunk = steps_per_chunk(pieces[next_piece_]);
        ahead_.emplace_back(trace_, next_piece_, options_, trace_.jobs());
    }
}

bool Reader::open_next(Time due, std::size_t waiting_steps) {
    look_ahead();
    if (ahead_.empty() || (has_times_ ? ahead_.front().begin() > due : !open_.empty())) return false;
    // Pieces overlap as processors do, and each that is open has a decoder of its own.
    constexpr std::size_t most_open = 4096;
    constexpr std::size_t most_steps = 4 << 20;
    if (open_.size() == most_open || (waiting_steps > most_steps && open_.size() / 2 > most_at_once_)) {
        trace_.code_map().warnings().note(trace_.code_map().name() + ": more than the limit of " +
                                          (open_.size() == most_open
                                               ? std::to_string(most_open) + " pieces"
                                               : std::to_string(most_steps) + " steps") +
                                          " of instruction trace overlap in time, so some are read late");
        return false;
    }
    open_.splice(open_.end(), ahead_, ahead_.begin());
    if (options_.dating == PieceReader::Dating::counted) open_.back().start_at(counted_);
    return true;
}

/// Rough times may say that a thread goes on in one piece before it has left another.
StepQueue* Reader::still_running(const PieceReader& piece, const Thread* thread) {
    for (PieceReader& other : open_) {
        for (auto& [number, lane] : other.queues()) {
            if (&other != &piece && lane.size() != 0 && lane.is_running() && lane.next_thread() == thread)
                return &lane;
        }
    }
    return nullptr;
}

Stretch Reader::next_unclipped() {
    for (;;) {
        const PieceReader* first_piece = nullptr;
        StepQueue* first = nullptr;
        Time second = timeline::end_of_time;
        std::size_t waiting_steps = 0;
        for (auto piece = open_.begin(); piece != open_.end();) {
            const bool has_more = piece->fill();
            counted_ = std::max(counted_, piece->last_time());
            for (auto& [number, lane] : piece->queues()) {
                if (lane.size() == 0) continue;
                waiting_steps += lane.size();
                StepQueue* other = &lane;
                if (!first || lane.next_time() < first->next_time()) std::swap(first, other);
                if (first == &lane) first_piece = &*piece;
                if (other) second = std::min(second, other->next_time());
            }
            piece = has_more ? std::next(piece) : open_.erase(piece);
        }
        if (open_next(first ? first->next_time() : timeline::end_of_time, waiting_steps)) continue;
        if (!first || first->next_time() > window_.to) return {};
        if (has_times_ && !ahead_.empty()) second = std::min(second, ahead_.front().begin());
        const bool is_strict = order_ == Order::by_time;
        if (is_strict && options_.best != Timing::exact && open_.size() > 1 && !first->is_running()) {
            if (StepQueue* earlier = still_running(*first_piece, first->next_thread()))
                return earlier->take(timeline::end_of_time, true);
        }
        return first->take(is_strict ? second : timeline::end_of_time,
                           order_ == Order::by_thread && has_times_);
    }
}

Stretch Reader::next() {
    for (;;) {
        throw_if_interrupted();
        Stretch stretch = next_unclipped();
        Progress::advance(stretch.steps.size());
        if (stretch.steps.empty() || window_.is_whole()) return stretch;
        stretch.steps = {
            std::ranges::lower_bound(stretch.steps, window_.from, {}, &Step::time),
            std::ranges::upper_bound(stretch.steps, std::max(window_.from, window_.to), {}, &Step::time)};
        if (!stretch.steps.empty()) return stretch;
    }
}

}  // namespace braid::execution
