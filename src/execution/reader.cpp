#include "execution/reader.hpp"

#include <algorithm>
#include <map>

#include "base/interruption.hpp"
#include "base/progress.hpp"

namespace braid::execution {

class Reader::OpenPiece final : public Lanes {
public:
    enum class Dating : std::uint8_t { none, counted, stamped };

    OpenPiece(std::unique_ptr<PieceDecoder> decoder, Piece bounds, Timing best, Dating dating)
        : decoder_(std::move(decoder)), bounds_(bounds), best_(best), dating_(dating) {}

    Lane& lane(std::size_t number) override {
        return lanes.try_emplace(number, bounds_.begin, best_).first->second;
    }

    /// Decodes until every lane's next step is known, or is too far off to wait for. False if none is left.
    bool fill() {
        // Processors share a buffer only roughly in order of time.
        constexpr std::size_t shared_lookahead = 32 << 10;
        constexpr std::size_t most_held = 256 << 10;
        for (;;) {
            std::size_t dated = 0;
            std::size_t undated = 0;
            bool waits = false;
            for (const auto& [number, each] : lanes) {
                dated += each.dated();
                undated += each.undated();
                waits |= each.dated() == 0 && each.undated() != 0;
            }
            if (!decoder_) return dated != 0;
            if (dated + undated >= most_held) {
                for (auto& [number, each] : lanes) {
                    if (each.dated() == 0) each.extrapolate(bounds_.end);
                }
                return true;
            }
            if (!waits && dated > (lanes.size() > 1 ? shared_lookahead : 0)) return true;
            advance();
        }
    }

    std::map<std::size_t, Lane> lanes;

private:
    void advance() {
        for (auto& [number, each] : lanes) {
            each.compact();
        }
        if (!decoder_->advance(*this)) decoder_.reset();
        for (auto& [number, each] : lanes) {
            if (dating_ == Dating::none) each.skip_dating();
            if (dating_ == Dating::counted || !decoder_) each.extrapolate(bounds_.end);
        }
    }

    std::unique_ptr<PieceDecoder> decoder_;
    Piece bounds_;
    Timing best_;
    Dating dating_;
};

Reader::Reader(Trace& trace, Order order, Window window)
    : trace_(trace),
      order_(order == Order::any && !window.is_whole() ? Order::by_thread : order),
      window_(window),
      has_times_(order_ != Order::any && trace.has_times()) {}

Reader::~Reader() = default;

bool Reader::open_next(Time due) {
    const std::vector<Piece>& pieces = trace_.pieces();
    while (has_times_ && next_piece_ < pieces.size() && pieces[next_piece_].end < window_.from) {
        ++next_piece_;
    }
    if (next_piece_ == pieces.size()) return false;
    if (has_times_ ? pieces[next_piece_].begin > std::min(due, window_.to) : !open_.empty()) return false;
    // Pieces overlap as processors do, and each that is open has a decoder of its own.
    constexpr std::size_t most_open = 4096;
    if (open_.size() == most_open) {
        trace_.code_map().warnings().note(
            trace_.code_map().name() + ": more than the limit of " + std::to_string(most_open) +
            " pieces of instruction trace overlap in time, so some are read late");
        return false;
    }
    using enum OpenPiece::Dating;
    open_.emplace_back(trace_.open(next_piece_, has_times_ ? window_.from : timeline::no_time, has_times_),
                       has_times_ ? pieces[next_piece_] : Piece{counted_},
                       trace_.is_adrift ? Timing::unaligned : trace_.timing(),
                       has_times_             ? stamped
                       : order_ == Order::any ? none
                                              : counted);
    ++next_piece_;
    return true;
}

Stretch Reader::next_unclipped() {
    for (;;) {
        Lane* first = nullptr;
        Time second = timeline::end_of_time;
        for (auto piece = open_.begin(); piece != open_.end();) {
            const bool has_more = piece->fill();
            for (auto& [number, lane] : piece->lanes) {
                counted_ = std::max(counted_, lane.last_time());
                if (lane.dated() == 0) continue;
                Lane* other = &lane;
                if (!first || lane.next_time() < first->next_time()) std::swap(first, other);
                if (other) second = std::min(second, other->next_time());
            }
            piece = has_more ? std::next(piece) : open_.erase(piece);
        }
        if (open_next(first ? first->next_time() : timeline::end_of_time)) continue;
        if (!first || first->next_time() > window_.to) return {};
        if (has_times_ && next_piece_ < trace_.pieces().size())
            second = std::min(second, trace_.pieces()[next_piece_].begin);
        const bool is_strict = order_ == Order::by_time;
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
