// The trace formatter (Arm IHI 0029, chapter D4). An even byte is a change of ID or data without its lowest
// bit, and the frame's last byte has one more bit for each.

#include <array>

#include "simulate/trace_unit.hpp"

namespace braid::simulate {

void add_frames(std::vector<std::uint8_t>& frames, std::uint8_t trace_id, Bytes bytes) {
    // Formatters repeat the ID, so that a buffer that wrapped can be read.
    constexpr std::size_t frames_per_id = 8;
    std::size_t next = 0;
    bool is_padding = false;
    for (std::size_t count = 0; !is_padding; ++count) {
        std::array<std::uint8_t, 16> frame{};
        for (unsigned place = 0; place < 15 && !is_padding; place += 2) {
            const std::size_t left = bytes.size() - next;
            const auto extra_bit = static_cast<std::uint8_t>(1U << place / 2);
            if (left == 0 || (left == 1 && place < 14 && (place != 0 || count != 0))) {
                frame[place] = 1;  // ID 0, which takes effect after a last byte
                if (left == 1) frame[15] |= extra_bit;
                is_padding = true;
            } else if (place == 0 && count % frames_per_id == 0) {
                frame[place] = static_cast<std::uint8_t>(trace_id << 1 | 1);
            } else {
                frame[place] = bytes[next] & 0xfe;
                if (bytes[next++] & 1) frame[15] |= extra_bit;
            }
            if (place < 14 && next < bytes.size()) frame[place + 1] = bytes[next++];
        }
        frames.insert(frames.end(), frame.begin(), frame.end());
    }
}

}  // namespace braid::simulate
