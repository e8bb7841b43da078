#include "text/buffer.hpp"

namespace braid {

char* TextBuffer::flush(char* out) {
    if (out != begin()) sink_({begin(), out});
    return begin();
}

char* TextBuffer::make_room(char* out, std::size_t size) {
    auto used = static_cast<std::size_t>(out - begin());
    if (sink_) {
        // Whole lines where there are any, so that a failure does not leave half of one.
        const std::size_t line_end = std::string_view(begin(), used).rfind('\n');
        const std::size_t given = line_end == std::string_view::npos ? used : line_end + 1;
        flush(begin() + given);
        std::memmove(begin(), begin() + given, used -= given);
    }
    if (used + size + slack > capacity_) {
        const std::size_t capacity = 2 * used + size + slack;
        auto larger = std::make_unique_for_overwrite<char[]>(capacity);
        std::memcpy(larger.get(), begin(), used);
        bytes_ = std::move(larger);
        capacity_ = capacity;
    }
    return begin() + used;
}

}  // namespace braid
