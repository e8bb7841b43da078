#pragma once

#include <list>
#include <queue>

#include "execution/piece_reader.hpp"
#include "execution/trace.hpp"

namespace braid::execution {

enum class Order : std::uint8_t {
    any,        ///< As decoded, and without times unless a window needs them
    by_thread,  ///< Each thread's steps are in order, across processors
    by_time,    ///< All steps are
};

/// Decodes as much of a trace as a window needs, in bounded memory.
class Reader {
public:
    Reader(Trace& trace, Order order, Window window = {}, Detail detail = Detail::runs);

    /// No steps at the end. They last until the next call. Throws if the process is interrupted.
    Stretch next();
    /// The same, with whatever had to be decoded around the window.
    Stretch next_unclipped();

private:
    std::size_t steps_per_chunk(const Piece& piece);
    void look_ahead();
    StepQueue* still_running(const PieceReader& piece, const Thread* thread);

    bool open_next(Time due, std::size_t waiting_steps);

    Trace& trace_;
    Order order_;
    Window window_;
    std::size_t next_piece_ = 0;
    /// Of the pieces before that which overlap the last.
    std::priority_queue<Time, std::vector<Time>, std::greater<>> ends_;

    PieceReader::Options options_;
    std::list<PieceReader> open_;
    /// Those that are being decoded before they are due, up to `next_piece_`.
    std::list<PieceReader> ahead_;
    Time counted_ = 0;
    bool has_times_;
    std::size_t most_at_once_;
};

}  // namespace braid::execution
