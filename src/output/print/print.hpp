#pragma once

#include "output/print/writer.hpp"
#include "query/range.hpp"

namespace braid::output {

enum class LineFormat { text, jsonl, csv };

struct PrintOptions {
    LineFormat format = LineFormat::text;
    query::Range range;
    bool colour = false;
    /// For a trace that grows: waits for more, and returns false when none up to that time will come.
    std::function<bool(timeline::Time until)> wait_for_more;
};

/// Writes the events that pass `filter`, and then warns of the loss that it showed.
void print(timeline::Reader& reader, timeline::Filter& filter, const timeline::Catalog& catalog,
           const PrintOptions& options, const TextBuffer::Sink& sink);

}  // namespace braid::output
