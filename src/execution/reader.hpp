#pragma once

#include <list>

#include "execution/trace.hpp"

namespace braid::execution {

enum class Order : std::uint8_t {
    any,        ///< As decoded, and without times unless a window needs them
    by_thread,  ///< Each thread's steps are in order, across processors
    by_time,    ///< All steps are
};

struct Window {
    Time from = timeline::no_time;
    Time to = timeline::end_of_time;

    bool is_whole() const { return from == timeline::no_time && to == timeline::end_of_time; }
};

/// Decodes as much of a trace as a window needs, in bounded memory.
class Reader {
public:
    Reader(Trace& trace, Order order, Window window = {});
    ~Reader();

    /// No steps at the end. They last until the next call. Throws if the process is interrupted.
    Stretch next();
    /// The same, with whatever had to be decoded around the window.
    Stretch next_unclipped();

private:
    class OpenPiece;

    bool open_next(Time due);

    Trace& trace_;
    Order order_;
    Window window_;
    std::size_t next_piece_ = 0;
    std::list<OpenPiece> open_;
    Time counted_ = 0;
    bool has_times_;
};

}  // namespace braid::execution
