#include "output/print/print.hpp"

namespace braid::output {

void print(query::Selection& selection, const PrintOptions& options, const TextBuffer::Sink& sink) {
    const bool is_text = options.format == LineFormat::text;
    const std::unique_ptr<Writer> writer =
        is_text ? text_writer(sink, {selection.start(), options.colour}, selection)
        : options.format == LineFormat::jsonl ? jsonl_writer(sink)
                                              : csv_writer(sink, selection.catalog(), selection.filter());
    analysis::ChosenEvents chosen(selection, is_text);
    do {
        selection.resume();
        selection.read([&](const query::Batch& batch) {
            const std::span<const timeline::Event* const> events = chosen.choose(batch);
            writer->write(events, chosen.places());
            return true;
        });
        writer->flush();
    } while (options.wait_for_more && options.wait_for_more(selection.end_of_range()));
    query::warn_of_loss(selection.lost());
}

}  // namespace braid::output
