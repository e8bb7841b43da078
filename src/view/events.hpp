#pragma once

#include "analysis/activity.hpp"
#include "text/buffer.hpp"
#include "text/json.hpp"
#include "timeline/filter.hpp"
#include "timeline/reader.hpp"

namespace braid::view {

using timeline::Time;

/// A stream, and the catalog that its events belong to.
struct Timeline {
    const timeline::Catalog* catalog = nullptr;
    std::unique_ptr<timeline::Stream> stream;
};

struct EventQuery {
    /// On the trace's clock, both included.
    timeline::Time from = timeline::no_time;
    timeline::Time to = timeline::end_of_time;
    /// How many events of the range earlier pages have gone through.
    std::uint64_t skip = 0;
    timeline::FilterOptions filter;
    /// To be found in the name or a field.
    std::string text;
};

/// What the index adds to an event.
struct Setting {
    /// Times are written since this.
    timeline::Time origin = 0;
    /// For an event without a thread: the one that ran on its CPU.
    std::function<std::optional<analysis::Thread>(const timeline::Event&)> running;
    /// Known only if there are several.
    std::function<std::optional<std::string>(const timeline::Event&)> host;
};

/// Reads events with their fields, which the index does not hold, from the trace itself.
class EventBrowser {
public:
    explicit EventBrowser(Timeline opened) : catalog_(*opened.catalog), reader_(std::move(opened.stream)) {}

    /// Writes the events that pass, and where to go on unless the range is done. It stops at a page's worth,
    /// or after a short while, so that a filter that passes little does not hold up other requests. Throws
    /// UsageError for a wrong filter.
    void write_page(Json& json, const EventQuery& query, const Setting& setting);

    /// Writes the event that `rank` others of the same time and host precede, or null.
    void write_one(Json& json, timeline::Time time, std::uint64_t rank, const std::string& host,
                   const Setting& setting);

private:
    void move_to(timeline::Time from, timeline::Time to, std::uint64_t skip);
    bool fill();
    void consume(std::size_t count);
    std::string_view as_text(const timeline::Value& value);
    bool mentions(const timeline::Event& event, std::string_view text);
    void write_event(Json& json, const timeline::Event& event, const Setting& setting);

    const timeline::Catalog& catalog_;
    timeline::Reader reader_;
    TextBuffer buffer_;
    std::optional<std::pair<timeline::Time, timeline::Time>> range_;
    std::span<const timeline::Event> waiting_;
    std::uint64_t consumed_ = 0;
};

}  // namespace braid::view
