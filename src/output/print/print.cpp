#include "output/print/print.hpp"

#include "query/selection.hpp"

namespace braid::output {

void print(timeline::Reader& reader, timeline::Filter& filter, const timeline::Catalog& catalog,
           const PrintOptions& options, const TextBuffer::Sink& sink) {
    const bool is_text = options.format == LineFormat::text;
    const bool has_window = options.range.is_bounded();
    const auto more_until = [&](timeline::Time time) {
        return options.wait_for_more && options.wait_for_more(time);
    };
    timeline::Time start = timeline::no_time;
    if (is_text || has_window || options.wait_for_more) {
        while ((start = reader.find_start()) == timeline::no_time && more_until(timeline::end_of_time)) {
        }
    }
    const auto [from, to] = options.range.on_timeline(start);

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
    query::warn_of_loss(lost);
}

}  // namespace braid::output
