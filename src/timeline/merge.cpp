#include "timeline/merge.hpp"

#include <algorithm>
#include <utility>

#include "timeline/gap.hpp"

namespace braid::timeline {
namespace {

/// A binary heap of the streams' first events. A stream's events die when it is refilled, so each batch ends
/// where one of theirs does.
class Merge final : public Stream {
public:
    explicit Merge(Streams streams) : streams_(std::move(streams)), waiting_(streams_.size()) {}

    std::span<Event> next() override {
        if (!started_) {
            start();
        } else if (!heap_.empty() && waiting_[heap_[0].stream].empty()) {
            refill_first();
        }
        if (heap_.empty()) return {};

        // Streams tend to take long turns, and a whole batch that comes first needs no copy.
        std::span<Event>& first = waiting_[heap_[0].stream];
        if (comes_first({first.back().time, heap_[0].stream})) return std::exchange(first, {});

        for (std::size_t count = 0; count < std::size(output_);) {
            std::span<Event>& events = waiting_[heap_[0].stream];
            output_[count++] = events.front();
            events = events.subspan(1);
            if (events.empty()) return {output_, count};
            sink({events.front().time, heap_[0].stream});
        }
        return output_;
    }

    void seek(Time time) override {
        for (const auto& stream : streams_) {
            stream->seek(time);
        }
        started_ = false;
    }

private:
    struct Head {
        Time time;
        std::size_t stream;

        /// One wide comparison, because a branch on it could not be predicted.
        bool operator<(const Head& other) const {
            return (__int128_t{time} << 64 | stream) < (__int128_t{other.time} << 64 | other.stream);
        }
    };

    void start() {
        started_ = true;
        heap_.clear();
        for (std::size_t index = 0; index < streams_.size(); ++index) {
            waiting_[index] = streams_[index]->next();
            if (!waiting_[index].empty()) heap_.push_back({waiting_[index].front().time, index});
        }
        std::sort(heap_.begin(), heap_.end());
    }

    void refill_first() {
        const std::size_t index = heap_[0].stream;
        waiting_[index] = streams_[index]->next();
        if (!waiting_[index].empty()) return sink({waiting_[index].front().time, index});
        const Head last = heap_.back();
        heap_.pop_back();
        if (!heap_.empty()) sink(last);
    }

    bool comes_first(const Head& head) const {
        return (heap_.size() < 2 || head < heap_[1]) && (heap_.size() < 3 || head < heap_[2]);
    }

    /// Replaces the top of the heap.
    void sink(const Head head) {
        Head* const heap = heap_.data();
        const std::size_t size = heap_.size();
        std::size_t hole = 0;
        for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
            if (child + 1 < size) child += heap[child + 1] < heap[child];
            if (head < heap[child]) break;
            heap[hole] = heap[child];
            hole = child;
        }
        heap[hole] = head;
    }

    Streams streams_;
    std::vector<std::span<Event>> waiting_;
    std::vector<Head> heap_;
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
