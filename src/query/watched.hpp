#pragma once

#include "base/interruption.hpp"
#include "base/progress.hpp"
#include "timeline/stream.hpp"

namespace braid::query {

/// Counts its events as Progress, and ends early when the process is interrupted.
class Watched final : public timeline::Stream {
public:
    explicit Watched(std::unique_ptr<timeline::Stream> stream) : stream_(std::move(stream)) {}

    std::span<timeline::Event> next() override {
        if (is_interrupted()) return {};
        const std::span<timeline::Event> events = stream_->next();
        Progress::advance(events.size());
        return events;
    }
    void seek(timeline::Time time) override { stream_->seek(time); }

private:
    std::unique_ptr<timeline::Stream> stream_;
};

}  // namespace braid::query
