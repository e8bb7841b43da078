#include "timeline/merge.hpp"

#include <algorithm>
#include <utility>

#include "timeline/gap.hpp"
#include "timeline/heads.hpp"
#include "timeline/sieve.hpp"

namespace braid::timeline {
namespace {

/// A stream's events die when it is refilled, so each batch ends
/// where one of theirs does.
class Merge final : public Stream {
public:
    explicit Merge(Streams streams) : streams_(std::move(streams)), waiting_(streams_.size()) {}

    std::span<Event> next() override {
        if (!started_) {
            start();
        } else if (!heads_.is_empty() && waiting_[heads_.first()].empty()) {
            refill_first();
        }
        if (heads_.is_empty()) return {};

        // Streams tend to take long turns, and a whole batch that comes first needs no copy.
        std::span<Event>& first = waiting_[heads_.first()];
        if (heads_.stays_first(first.back().time)) return std::exchange(first, {});

        for (std::size_t count = 0; count < std::size(output_);) {
            std::span<Event>& events = waiting_[heads_.first()];
            output_[count++] = events.front();
            events = events.subspan(1);
            if (events.empty()) return {output_, count};
            heads_.advance_first(events.front().time);
        }
        return output_;
    }

    void seek(Time time) override {
        for (const auto& stream : streams_) {
            stream->seek(time);
        }
        started_ = false;
    }

    bool demand(const Demand& demand) override {
        for (std::unique_ptr<Stream>& stream : streams_) {
            sift(stream, demand);
        }
        return true;
    }

private:
    void start() {
        started_ = true;
        std::vector<Heads::Head> firsts;
        for (std::size_t index = 0; index < streams_.size(); ++index) {
            waiting_[index] = streams_[index]->next();
            if (!waiting_[index].empty()) firsts.push_back({waiting_[index].front().time, index});
        }
        heads_ = Heads(std::move(firsts));
    }

    void refill_first() {
        const std::span<Event> events = waiting_[heads_.first()] = streams_[heads_.first()]->next();
        events.empty() ? heads_.remove_first() : heads_.advance_first(events.front().time);
    }

    Streams streams_;
    std::vector<std::span<Event>> waiting_;
    Heads heads_;
    bool started_ = false;
    Event output_[128];
};

class ConvertedStream final : public Stream {
public:
    ConvertedStream(std::unique_ptr<Stream> stream, const ClockMap& map, const Catalog& catalog)
        : stream_(std::move(stream)), map_(map), inverse_(map.inverse()), gap_class_(catalog.gap_class()) {}

    std::span<Event> next() override {
        gaps_.clear();
        const std::span<Event> events = stream_->next();
        for (Event& event : events) {
            event.time = map_(event.time);
            if (event.event_class->role == Role::gap) [[unlikely]] {
                convert_gap(event);
            }
        }
        return events;
    }

    void seek(Time time) override {
        constexpr Time rounding = 1000;
        stream_->seek(std::max(inverse_(time), no_time + rounding) - rounding);
    }

    /// Rows and early tests would have the unconverted times.
    bool demand(const Demand& demand) override {
        stream_->demand({.rows = Demand::sums,
                         .takes_bundles = false,
                         .sums_calls = demand.sums_calls,
                         .filter = demand.filter,
                         .range = demand.range});
        return false;
    }

private:
    void convert_gap(Event& event) {
        Gap gap = read_gap(event);
        gap.begin = map_(gap.begin);
        gap.end = map_(gap.end);
        store_gap(gap, event, gaps_);
        event.event_class = gap_class_;
    }

    std::unique_ptr<Stream> stream_;
    ClockMap map_;
    ClockMap inverse_;
    const EventClass* gap_class_;
    Arena gaps_;
};

}  // namespace

std::unique_ptr<Stream> merge(Streams streams) {
    if (streams.size() == 1) return std::move(streams.front());
    return std::make_unique<Merge>(std::move(streams));
}

std::unique_ptr<Stream> convert_times(std::unique_ptr<Stream> stream, const ClockMap& map,
                                      const Catalog& catalog) {
    if (map.is_identity()) return stream;
    return std::make_unique<ConvertedStream>(std::move(stream), map, catalog);
}

std::size_t batch_capacity(std::size_t count) {
    return std::clamp<std::size_t>(4096 / std::max<std::size_t>(count, 1), 8, 256);
}

}  // namespace braid::timeline
