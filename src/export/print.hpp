#pragma once

#include "export/writer.hpp"
#include "timeline/summary.hpp"

namespace braid::exports {

/// `1.5s` after the timeline's start, or `@NANOSECONDS`.
class Moment {
public:
    /// Throws UsageError.
    explicit Moment(std::string_view text);

    timeline::Time on_timeline(timeline::Time start) const;

private:
    bool is_absolute_;
    timeline::Time time_ = 0;
};

enum class LineFormat { text, jsonl, csv };

struct PrintOptions {
    LineFormat format = LineFormat::text;
    std::optional<Moment> from;
    std::optional<Moment> to;
    bool colour = false;
    /// For a trace that grows: waits for more, and returns false when none up to that time will come.
    std::function<bool(timeline::Time until)> wait_for_more;
};

/// Writes the events that pass `filter`, and returns the loss that it showed.
timeline::LossCount print(timeline::Reader& reader, timeline::Filter& filter,
                          const timeline::Catalog& catalog, const PrintOptions& options,
                          const OutputBuffer::Sink& sink);

}  // namespace braid::exports
