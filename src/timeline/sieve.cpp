#include "timeline/sieve.hpp"

#include <utility>

#include "timeline/filter.hpp"
#include "timeline/meaning.hpp"

namespace braid::timeline {
namespace {

bool leaves_out_events(const Demand& demand) {
    return demand.rows == Demand::listing && (demand.filter->has_globs() || demand.filter->has_condition());
}

class Sieve final : public Stream {
public:
    explicit Sieve(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

    std::span<Event> next() override {
        const std::span<Event> events = stream_->next();
        if (!filter_ || events.empty()) return events;
        std::size_t count = 0;
        for (Event& event : events) {
            // The last shows how far the stream has come, so that reading stops at the end of a range.
            if (is_needed(event) || &event == &events.back()) events[count++] = event;
        }
        return events.first(count);
    }

    void seek(Time time) override {
        stream_->seek(time);
        last_ = {};
    }

    bool demand(const Demand& demand) override {
        filter_ = leaves_out_events(demand) ? demand.filter : nullptr;
        tests_.clear();
        return true;
    }

private:
    /// What the tracker learns from any event.
    struct Author {
        std::int32_t pid = 0;
        std::int32_t tid = 0;
        const std::string* name = nullptr;
        std::uint16_t pid_namespace = UINT16_MAX;

        bool operator==(const Author&) const = default;
    };

    bool is_needed(Event& event) {
        const Author author{event.pid, event.tid, event.thread_name, event.pid_namespace};
        if (std::exchange(last_, author) != author || event.starts_packet) return true;
        const EventClass& event_class = *event.event_class;
        if (event_class.index >= tests_.size()) tests_.resize(event_class.index + 1);
        std::optional<EarlyTest>& test = tests_[event_class.index];
        if (!test) {
            using namespace meaning;
            const bool stands_alone = event_class.meaning->is<Instant, Mark, Counter, Sample, WaitStack>() &&
                                      !event_class.pid_namespace;
            test = stands_alone ? filter_->early_test(event_class) : EarlyTest();
        }
        // The tracker may know a better name.
        event.thread_name = nullptr;
        const EarlyTest::Verdict verdict = (*test)(event);
        event.thread_name = author.name;
        return verdict != EarlyTest::Verdict::no;
    }

    std::unique_ptr<Stream> stream_;
    const Filter* filter_ = nullptr;
    /// By class index.
    std::vector<std::optional<EarlyTest>> tests_;
    Author last_;
};

}  // namespace

bool sift(std::unique_ptr<Stream>& stream, const Demand& demand) {
    if (stream->demand(demand) || !leaves_out_events(demand)) return true;
    stream = std::make_unique<Sieve>(std::move(stream));
    return stream->demand(demand);
}

}  // namespace braid::timeline
