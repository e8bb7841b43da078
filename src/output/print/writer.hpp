#pragma once

#include "analysis/chosen_events.hpp"
#include "output/plan_cache.hpp"
#include "text/buffer.hpp"

namespace braid::output {

using Place = analysis::ChosenEvents::Place;

/// The widths of the text's columns, which only ever widen.
struct Columns {
    std::size_t name = 0;
    std::size_t tid = 0;
    std::size_t cpu = 0;
    std::size_t title = 0;

    bool operator==(const Columns&) const = default;
};

/// Formats events as lines.
class Writer {
public:
    Writer() = default;
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    virtual ~Writer() = default;

    /// Only the text needs the `places`.
    void add(std::span<const timeline::Event> events, std::span<const Place> places) {
        out_ = write(out_, events, places);
    }
    /// All since the last call. It lasts until more is added.
    std::string_view take() { return {buffer_.begin(), std::exchange(out_, buffer_.begin())}; }

    const Columns& columns() const { return columns_; }
    virtual void set_columns(const Columns& columns) { columns_ = columns; }

protected:
    /// Returns the end.
    virtual char* write(char* out, std::span<const timeline::Event> events,
                        std::span<const Place> places) = 0;

    TextBuffer buffer_;
    Columns columns_;

private:
    char* out_ = buffer_.begin();
};

struct TextOptions {
    /// Times are shown relative to this.
    timeline::Time start = 0;
    bool colour = false;
    timeline::TimeUnit unit = timeline::TimeUnit::nanoseconds;
    /// As query::Selection::source_units.
    std::vector<timeline::TimeUnit> source_units;
    /// As PrintOptions::architectures.
    std::vector<std::string> architectures;
};

/// Reads the first events of `preview`, and rewinds it.
Columns choose_columns(const TextOptions& options, query::Selection& preview);
std::unique_ptr<Writer> text_writer(const TextOptions& options);

std::unique_ptr<Writer> jsonl_writer();

/// The fields of the classes that the filter's globs choose get columns of their own.
std::vector<std::string> choose_csv_columns(const timeline::Catalog& catalog, const timeline::Filter& filter);
std::string csv_header(const std::vector<std::string>& columns);
std::unique_ptr<Writer> csv_writer(std::vector<std::string> columns);

}  // namespace braid::output
