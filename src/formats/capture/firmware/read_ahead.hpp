#pragma once

#include "base/jobs.hpp"
#include "formats/capture/firmware/messages.hpp"

namespace braid::capture {

/// Decodes and dates a source's next messages on another core, while the last ones are read.
class ReadAhead {
public:
    ReadAhead(std::unique_ptr<MessageReader> reader, Jobs& jobs) : reader_(std::move(reader)), job_(jobs) {
        job_.start([this] { fill(); });
    }

    const Dating& dating() const { return reader_->dating(); }

    /// As MessageReader::next.
    std::span<const Message> next() {
        if (rest_.empty()) {
            job_.finish();
            reading_.clear();
            std::swap(reading_, filling_);
            rest_ = reading_;
            if (!rest_.empty()) job_.start([this] { fill(); });
        }
        // Their events stay in the first-level cache.
        const std::span<const Message> messages = rest_.first(std::min<std::size_t>(rest_.size(), 128));
        rest_ = rest_.subspan(messages.size());
        return messages;
    }

private:
    void fill() {
        constexpr std::size_t chunk_size = 8192;
        for (std::span<const Message> more;
             filling_.size() < chunk_size && !(more = reader_->next()).empty();) {
            filling_.insert(filling_.end(), more.begin(), more.end());
        }
    }

    std::unique_ptr<MessageReader> reader_;
    std::vector<Message> filling_;
    /// The job writes what is above, so these have a cache line of their own.
    alignas(64) std::vector<Message> reading_;
    std::span<const Message> rest_;
    Job job_;
};

}  // namespace braid::capture
