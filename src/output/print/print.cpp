#include "output/print/print.hpp"

#include "output/print/lines.hpp"

namespace braid::output {
namespace {

/// A line shows the spans around its event. Only a bundle's own source knows of those that are in it, and
/// calls from instruction trace would nest among them.
bool can_take_bundles(const query::Selection& selection) {
    return selection.sources().size() == 1 &&
           std::ranges::none_of(selection.catalog().classes(), [](const timeline::EventClass& event_class) {
               return event_class.meaning->is<timeline::meaning::DecodedCall>();
           });
}

}  // namespace

void print(query::Selection& selection, const PrintOptions& options, const TextBuffer::Sink& sink) {
    const bool is_text = options.format == LineFormat::text;
    const TextOptions text{is_text ? selection.start() : 0, options.colour, selection.unit(),
                           selection.source_units(), options.architectures};
    const Columns first_columns = is_text ? choose_columns(text, selection) : Columns();
    const std::vector<std::string> csv_columns =
        options.format == LineFormat::csv ? choose_csv_columns(selection.catalog(), selection.filter())
                                          : std::vector<std::string>();
    // It goes out with the first lines.
    std::string header = options.format == LineFormat::csv ? csv_header(csv_columns) : "";
    const TextBuffer::Sink write = [&](std::string_view lines) {
        header.empty() ? sink(lines) : sink(std::exchange(header, "").append(lines));
    };
    const bool is_filtered = selection.filter().has_globs() || selection.filter().has_condition();
    selection.demand({.rows = is_filtered ? timeline::Demand::listing : timeline::Demand::lines,
                      .takes_bundles = can_take_bundles(selection)});

    Columns columns = first_columns;
    Lines lines(selection.jobs(), [&] {
        std::unique_ptr<Writer> writer = is_text                               ? text_writer(text)
                                         : options.format == LineFormat::jsonl ? jsonl_writer()
                                                                               : csv_writer(csv_columns);
        writer->set_columns(first_columns);
        return std::make_unique<LineBlock>(std::move(writer), columns, write);
    });
    analysis::ChosenEvents chosen(selection, is_text);
    do {
        selection.resume();
        selection.read([&](const query::Batch& batch) {
            const std::span<const timeline::Event* const> events = chosen.choose(batch);
            lines.add(events, is_text ? chosen.places() : std::span<const Place>());
            return true;
        });
        lines.flush();
        if (!header.empty()) write("");
    } while (options.wait_for_more && options.wait_for_more(selection.end_of_range()));
    query::warn_of_loss(selection.lost());
}

}  // namespace braid::output
