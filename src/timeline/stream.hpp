#pragma once

#include <memory>
#include <span>
#include <vector>

#include "timeline/event.hpp"

namespace braid::timeline {

struct Demand;

/// Events in order of time: one CPU's buffer, a file, or a merge of other streams.
class Stream {
public:
    Stream() = default;
    Stream(const Stream&) = delete;
    Stream& operator=(const Stream&) = delete;
    virtual ~Stream() = default;

    /// The next events, or none at the end. They last until the next call, and the caller may change them.
    /// Damage is a warning, never an exception.
    virtual std::span<Event> next() = 0;

    /// Moves either way, so that `next` gives every event from `time` on. It may give earlier ones too, which
    /// the caller drops after learning thread names from them: to rewind is always correct.
    virtual void seek(Time time) = 0;

    /// Says what the reader needs after the next seek. Returns false if the stream makes no use of that.
    virtual bool demand(const Demand& /*demand*/) { return false; }
};

using Streams = std::vector<std::unique_ptr<Stream>>;

}  // namespace braid::timeline
