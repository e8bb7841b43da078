#include "export/output_buffer.hpp"

namespace braid::exports {

char* OutputBuffer::flush(char* out) {
    if (out != begin()) sink_({begin(), out});
    return begin();
}

char* OutputBuffer::make_room(char* out, std::size_t size) {
    const auto used = static_cast<std::size_t>((sink_ ? flush(out) : out) - begin());
    if (used + size + slack > bytes_.size()) bytes_.resize(2 * used + size + slack);
    return begin() + used;
}

}  // namespace braid::exports
