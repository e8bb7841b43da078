#pragma once

#include <cstring>
#include <functional>
#include <memory>
#include <string>

namespace braid {

/// Collects text for a sink. A writer keeps the end in a local pointer, and asks for room before it writes.
class TextBuffer {
public:
    using Sink = std::function<void(std::string_view)>;

    /// `room` always gives this many bytes more than it is asked for: enough for a few numbers and marks.
    static constexpr std::size_t slack = 256;

    /// Without a sink, the buffer grows instead.
    explicit TextBuffer(Sink sink = {})
        : sink_(std::move(sink)),
          capacity_(sink_ ? 1 << 16 : 1024),
          bytes_(std::make_unique_for_overwrite<char[]>(capacity_)) {}

    char* begin() { return bytes_.get(); }

    /// Returns where to go on writing.
    char* room(char* out, std::size_t size = 0) {
        const auto left = static_cast<std::size_t>(begin() + capacity_ - out);
        return left >= size + slack ? out : make_room(out, size);
    }

    /// Gives the sink all before `out`, and returns where to go on.
    char* flush(char* out);

private:
    char* make_room(char* out, std::size_t size);

    Sink sink_;
    std::size_t capacity_;
    /// Not a vector, which would touch every page that it grows by.
    std::unique_ptr<char[]> bytes_;
};

/// Text that is written for many events. Copying whole blocks is quicker than copying its exact size.
class Snippet {
public:
    explicit Snippet(std::string text = "") : size_(text.size()), padded_(std::move(text)) {
        padded_.resize(size_ + block);
    }

    /// Keeps its memory.
    void assign(std::string_view text) {
        size_ = text.size();
        if (padded_.size() < size_ + block) padded_.resize(size_ + block);
        text.copy(padded_.data(), size_);
    }

    std::size_t size() const { return size_; }

    /// Leaves the buffer's slack free after it.
    char* write(TextBuffer& buffer, char* out) const {
        out = buffer.room(out, size_);
        std::memcpy(out, padded_.data(), block);
        for (std::size_t done = block; done < size_; done += block) {
            std::memcpy(out + done, padded_.data() + done, block);
        }
        return out + size_;
    }

private:
    static constexpr std::size_t block = 32;

    std::size_t size_;
    std::string padded_;
};

inline char* put(char* out, std::string_view text) {
    std::memcpy(out, text.data(), text.size());
    return out + text.size();
}

}  // namespace braid
