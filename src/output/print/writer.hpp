#pragma once

#include "text/buffer.hpp"
#include "timeline/filter.hpp"
#include "timeline/reader.hpp"

namespace braid::output {

/// Writes events as lines, a batch at a time.
class Writer {
public:
    explicit Writer(TextBuffer::Sink sink) : buffer_(std::move(sink)), out_(buffer_.begin()) {}
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    virtual ~Writer() = default;

    /// `selected` points into `batch`, whose other events may bear on how those are shown.
    virtual void write(std::span<const timeline::Event> batch,
                       std::span<const timeline::Event* const> selected) = 0;
    void flush() { out_ = buffer_.flush(out_); }

protected:
    TextBuffer buffer_;
    char* out_;
};

/// What a writer works out once for each event class.
template <typename Plan>
class PlanCache {
public:
    template <typename Make>
    Plan& get(const timeline::EventClass& event_class, const Make& make) {
        const std::size_t index = event_class.index;
        return index < plans_.size() && plans_[index] ? *plans_[index] : add(event_class, make);
    }

private:
    template <typename Make>
    [[gnu::noinline]] Plan& add(const timeline::EventClass& event_class, const Make& make) {
        if (event_class.index >= plans_.size()) plans_.resize(event_class.index + 1);
        return *(plans_[event_class.index] = std::make_unique<Plan>(make(event_class)));
    }

    std::vector<std::unique_ptr<Plan>> plans_;
};

struct TextOptions {
    /// Times are shown relative to this.
    timeline::Time start = 0;
    bool colour = false;
};

/// Reads the first events of `preview` to choose its columns' widths.
std::unique_ptr<Writer> text_writer(TextBuffer::Sink sink, const TextOptions& options,
                                    timeline::Reader& preview, timeline::Filter& filter);

std::unique_ptr<Writer> jsonl_writer(TextBuffer::Sink sink);

/// The fields of the classes that the filter's globs choose get columns of their own.
std::unique_ptr<Writer> csv_writer(TextBuffer::Sink sink, const timeline::Catalog& catalog,
                                   const timeline::Filter& filter);

}  // namespace braid::output
