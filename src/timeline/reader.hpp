#pragma once

#include <array>
#include <unordered_map>

#include "timeline/stream.hpp"

namespace braid::timeline {

/// Reads a range of a stream exactly, and names the thread of every event that it can.
class Reader {
public:
    explicit Reader(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

    /// Both ends are included.
    void seek(Time from, Time to = end_of_time);
    /// The next events, or none at the end. They last until the next call.
    std::span<const Event> next();

    /// The time that relative times count from: that of the first event that is not bookkeeping.
    /// It is `no_time` if there is none. Rewinds.
    Time find_start();

private:
    struct NamedThread {
        std::int32_t tid = no_id;
        const std::string* name = nullptr;
    };

    void name_thread(Event& event);

    std::unique_ptr<Stream> stream_;
    Time from_ = no_time;
    Time to_ = end_of_time;
    bool finished_ = false;
    /// Kept across seeks, since the events that name a thread are often far back.
    std::unordered_map<std::int32_t, const std::string*> names_;
    std::array<NamedThread, 256> recent_names_{};
};

}  // namespace braid::timeline
