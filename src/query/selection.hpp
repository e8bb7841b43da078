#pragma once

#include "formats/source.hpp"
#include "query/range.hpp"
#include "timeline/filter.hpp"
#include "timeline/reader.hpp"
#include "timeline/summary.hpp"

namespace braid::query {

/// The events that a user chose from some traces, in parts that are each in order of time.
class Selection {
public:
    enum class Parts : std::uint8_t {
        one,
        /// Thread IDs and CPU numbers mean something only within a machine.
        per_machine,
        per_source,
    };
    struct Part {
        /// Empty if unknown, or if there are several.
        std::string host;
        timeline::Reader reader;
        /// Of what the latest reading selected.
        std::uint64_t count = 0;
        timeline::LossCount lost;
    };
    /// A batch, and those of its events that pass the filter. Returns whether to go on.
    using Visitor = std::function<bool(std::span<const timeline::Event> batch,
                                       std::span<const timeline::Event* const> selected)>;

    /// There is a stream for each source. Throws if the times are wrong for these traces.
    Selection(formats::Context& context, const std::vector<formats::SourceInfo>& sources,
              timeline::Streams streams, Parts parts, timeline::Filter& filter, const Range& range);

    formats::Context& context() { return context_; }
    const timeline::Filter& filter() const { return filter_; }
    std::vector<Part>& parts() { return parts_; }
    /// The time of the first event, whether or not it is chosen; `no_time` if none has one.
    timeline::Time start() const { return start_; }
    /// Times count from the Unix epoch.
    bool on_wall_clock() const { return on_wall_clock_; }

    /// Each call starts from the beginning. Throws if the process is interrupted.
    void read(Part& part, const Visitor& visit);

private:
    formats::Context& context_;
    timeline::Filter& filter_;
    std::vector<Part> parts_;
    timeline::Time start_ = timeline::no_time;
    timeline::Time from_ = timeline::no_time;
    timeline::Time to_ = timeline::end_of_time;
    bool on_wall_clock_ = false;
};

/// Says nothing if nothing was lost.
void warn_of_loss(const timeline::LossCount& lost);

/// Calls `see(event, is_selected)` for a whole batch.
template <typename See>
void for_each_event(std::span<const timeline::Event> batch, std::span<const timeline::Event* const> selected,
                    const See& see) {
    auto next = selected.begin();
    for (const timeline::Event& event : batch) {
        const bool is_selected = next != selected.end() && *next == &event;
        next += is_selected;
        see(event, is_selected);
    }
}

}  // namespace braid::query
