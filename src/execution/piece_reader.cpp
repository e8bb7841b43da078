#include "execution/piece_reader.hpp"

#include <utility>

#include "execution/code_map.hpp"

namespace braid::execution {

PieceReader::PieceReader(Trace& trace, std::size_t piece, const Options& options, Jobs& jobs)
    : trace_(trace),
      piece_(piece),
      options_(options),
      bounds_(options.dating == Dating::stamped ? trace.pieces()[piece] : Piece{0}),
      job_(jobs) {
    job_.start([this] { decode_chunk(); });
}

Lane& PieceReader::lane(std::size_t number) {
    return lanes_.try_emplace(number, Writing{Lane(bounds_.begin, options_.best)}).first->second.lane;
}

/// Returns false once the chunk is full.
bool PieceReader::advance() {
    // A lane that has no stamp for this long holds up the others too much.
    constexpr std::uint64_t longest_wait = 256 << 10;
    is_decoded_ = !decoder_->advance(*this);
    std::uint64_t steps = taken_steps_;
    for (const auto& [number, each] : lanes_) {
        steps += each.lane.dated() + each.lane.undated();
    }
    std::size_t dated = 0;
    for (auto& [number, each] : lanes_) {
        Lane& lane = each.lane;
        if (options_.dating == Dating::none) lane.skip_dating();
        if (lane.undated() == 0 || lane.take_was_stamped()) each.waiting_since = steps;
        if (options_.dating == Dating::counted || is_decoded_ || steps - each.waiting_since >= longest_wait)
            lane.extrapolate(bounds_.end);
        dated += lane.dated();
    }
    // Lanes that share a piece are only roughly in order, so there the reader decides when to stop.
    is_decoded_ |= lanes_.size() == 1 && lanes_.begin()->second.lane.last_time() > options_.window.to;
    // A reader that only looks for the trace's start must not wait for more, nor hear of its damage.
    const bool is_first = piece_ == 0 && taken_steps_ == 0;
    return !is_decoded_ && dated < (is_first ? 1 : options_.steps_per_chunk);
}

void PieceReader::decode_chunk() {
    if (!decoder_)
        decoder_ =
            trace_.open(piece_, options_.window.from, options_.dating == Dating::stamped, options_.detail);
    while (advance()) {
    }
    losses_ = std::exchange(decoder_->losses, {});
    if (is_decoded_) decoder_.reset();
}

void PieceReader::take_chunk() {
    job_.finish();
    trace_.code_map().add(losses_);
    for (auto& [number, each] : lanes_) {
        taken_steps_ += each.lane.dated();
        last_time_ = std::max(last_time_, each.lane.last_time() + start_);
        queues_[number].add(each.lane, start_);
    }
    has_all_ = is_decoded_;
    if (!has_all_) job_.start([this] { decode_chunk(); });
}

bool PieceReader::fill() {
    // Processors share a buffer only roughly in order of time.
    constexpr std::size_t shared_lookahead = 32 << 10;
    for (;; take_chunk()) {
        std::size_t dated = 0;
        bool waits = false;
        for (const auto& [number, queue] : queues_) {
            dated += queue.size();
            waits |= queue.is_waiting();
        }
        if (has_all_) return dated != 0;
        if (!waits && dated > (queues_.size() > 1 ? shared_lookahead : 0)) return true;
    }
}

}  // namespace braid::execution
