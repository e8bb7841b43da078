#include "export/print.hpp"

#include <charconv>

#include "base/error.hpp"
#include "base/quantity.hpp"

namespace braid::exports {

Moment::Moment(std::string_view text) : is_absolute_(text.starts_with('@')) {
    if (!is_absolute_) {
        if (text != "0") time_ = parse_duration(text);
        return;
    }
    const auto [end, error] = std::from_chars(text.begin() + 1, text.end(), time_);
    if (error != std::errc() || end != text.end()) {
        throw UsageError("'" + std::string(text) + "' is not a time; after @, give whole nanoseconds");
    }
}

timeline::Time Moment::on_timeline(timeline::Time start) const {
    timeline::Time time = time_;
    return is_absolute_ || !__builtin_add_overflow(start, time_, &time) ? time : timeline::end_of_time;
}

timeline::LossCount print(timeline::Reader& reader, timeline::Filter& filter,
                          const timeline::Catalog& catalog, const PrintOptions& options,
                          const OutputBuffer::Sink& sink) {
    const bool is_text = options.format == LineFormat::text;
    const bool has_window = options.from || options.to;
    const auto more_until = [&](timeline::Time time) {
        return options.wait_for_more && options.wait_for_more(time);
    };
    timeline::Time start = timeline::no_time;
    if (is_text || has_window || options.wait_for_more) {
        while ((start = reader.find_start()) == timeline::no_time && more_until(timeline::end_of_time)) {
        }
    }
    if (has_window && start == timeline::no_time) {
        throw Error("--from and --to do not apply, since no event has a time");
    }
    const timeline::Time from = options.from ? options.from->on_timeline(start) : timeline::no_time;
    const timeline::Time to = options.to ? options.to->on_timeline(start) : timeline::end_of_time;
    if (from > to) throw UsageError("--from is later than --to");

    const std::unique_ptr<Writer> writer =
        is_text                               ? text_writer(sink, {start, options.colour}, reader, filter)
        : options.format == LineFormat::jsonl ? jsonl_writer(sink)
                                              : csv_writer(sink, catalog, filter);
    timeline::LossCount lost;
    do {
        if (is_text || has_window || options.wait_for_more) reader.seek(from, to);
        for (std::span<const timeline::Event> events; !(events = reader.next()).empty();) {
            const auto selected = filter.select(events);
            for (const timeline::Event* event : selected) {
                if (event->event_class->role == timeline::Role::lost) lost.add(*event);
            }
            writer->write(events, selected);
        }
        writer->flush();
    } while (more_until(to));
    return lost;
}

}  // namespace braid::exports
