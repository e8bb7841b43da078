#include "formats/capture/firmware/text_ports.hpp"

#include <bit>

namespace braid::capture {
namespace {

std::size_t unpadded_size(const Message& write) {
    return (std::bit_width(write.value) + 7) / 8;
}

/// Logs have colours, tabs and line ends.
bool is_foreign_to_text(std::uint8_t byte) {
    constexpr std::uint32_t allowed =
        1U << '\a' | 1U << '\b' | 1U << '\t' | 1U << '\n' | 1U << '\r' | 1U << 0x1b;
    return byte < ' ' ? (allowed >> byte & 1) == 0 : byte == 0x7f;
}

}  // namespace

void TextPorts::learn(const Message& write) {
    Port& port = ports_[write.channel % port_limit];
    Counts& counts = port.sizes[write.bits / 16];
    const std::size_t size = unpadded_size(write);
    // Some programs send a string's terminator too.
    if (size == 0 && write.bits == 8 && counts.writes != 0 && counts.text * 2 > counts.writes) return;
    bool is_text = size != 0;
    bool ends_line = false;
    for (std::size_t index = 0; index < size; ++index) {
        const auto byte = static_cast<std::uint8_t>(write.value >> 8 * index);
        const unsigned ones = std::countl_one(byte);
        const bool continues = ones == 1 && counts.continuations != 0;
        is_text &=
            continues || (!is_foreign_to_text(byte) && ones != 1 && ones <= 4 && counts.continuations == 0);
        counts.continuations = continues ? counts.continuations - 1 : ones > 1 ? ones - 1 : 0;
        ends_line |= byte == '\n';
    }
    port.has_line_end |= is_text && ends_line;
    ++counts.writes;
    counts.text += is_text;
    counts.filled += size * 8 == write.bits;
}

std::size_t TextPorts::text_size(const Message& write) const {
    constexpr std::uint32_t enough_writes = 8;
    const Port& port = ports_[write.channel % port_limit];
    const Counts& counts = port.sizes[write.bits / 16];
    // A word or two may look like text by chance.
    const bool is_likely = write.bits == 8 || (counts.filled != 0 && counts.filled * 2 >= counts.writes &&
                                               (port.has_line_end || counts.writes >= enough_writes));
    const bool carries_text = is_likely && counts.text * 10 >= counts.writes * 9;
    const std::size_t size = carries_text ? unpadded_size(write) : 0;
    for (std::size_t index = 0; index < size; ++index) {
        if (is_foreign_to_text(static_cast<std::uint8_t>(write.value >> 8 * index))) return 0;
    }
    return size;
}

}  // namespace braid::capture
