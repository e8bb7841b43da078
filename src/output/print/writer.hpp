#pragma once

#include "analysis/chosen_events.hpp"
#include "output/plan_cache.hpp"
#include "text/buffer.hpp"

namespace braid::output {

using Place = analysis::ChosenEvents::Place;

/// Writes events as lines, a batch at a time.
class Writer {
public:
    explicit Writer(TextBuffer::Sink sink) : buffer_(std::move(sink)), out_(buffer_.begin()) {}
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    virtual ~Writer() = default;

    /// Only the text has `places`.
    virtual void write(std::span<const timeline::Event* const> events, std::span<const Place> places) = 0;
    void flush() { out_ = buffer_.flush(out_); }

protected:
    TextBuffer buffer_;
    char* out_;
};

struct TextOptions {
    /// Times are shown relative to this.
    timeline::Time start = 0;
    bool colour = false;
};

/// Reads the first events of `preview` to choose its columns' widths, and rewinds it.
std::unique_ptr<Writer> text_writer(TextBuffer::Sink sink, const TextOptions& options,
                                    query::Selection& preview);

std::unique_ptr<Writer> jsonl_writer(TextBuffer::Sink sink);

/// The fields of the classes that the filter's globs choose get columns of their own.
std::unique_ptr<Writer> csv_writer(TextBuffer::Sink sink, const timeline::Catalog& catalog,
                                   const timeline::Filter& filter);

}  // namespace braid::output
