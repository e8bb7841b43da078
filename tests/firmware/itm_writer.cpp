#include "firmware/itm_writer.hpp"

#include <random>

namespace braid::test {

ItmWriter& ItmWriter::source_packet(unsigned header, std::uint32_t value, unsigned size) {
    bytes += static_cast<char>(header | (size == 4 ? 3 : size));
    for (unsigned index = 0; index < size; ++index) {
        bytes += static_cast<char>(value >> 8 * index);
    }
    return *this;
}

void ItmWriter::continued(std::uint64_t value, unsigned least_size) {
    for (unsigned size = 1; value >= 0x80 || size < least_size; ++size, value >>= 7) {
        bytes += static_cast<char>(value | 0x80);
    }
    bytes += static_cast<char>(value);
}

ItmWriter& ItmWriter::after(std::uint32_t ticks, bool is_delayed) {
    const bool is_short = ticks >= 1 && ticks <= 6 && !is_delayed;
    bytes += static_cast<char>(is_short ? ticks << 4 : is_delayed ? 0xd0 : 0xc0);
    if (!is_short) continued(ticks, 1);
    return *this;
}

ItmWriter& ItmWriter::global_timestamp(std::uint64_t ticks) {
    constexpr std::uint64_t wrap = 1 << 27;
    raw("\x94").continued(ticks % (1 << 26) | wrap, 4);
    raw("\xb4").continued(ticks >> 26, 4);
    return *this;
}

ItmWriter& ItmWriter::write(unsigned port, std::uint32_t value, unsigned size) {
    return source_packet(port << 3, value, size);
}

ItmWriter& ItmWriter::text(unsigned port, std::string_view text, unsigned size) {
    for (std::size_t start = 0; start < text.size(); start += size) {
        std::uint32_t value = 0;
        for (unsigned index = 0; index < size && start + index < text.size(); ++index) {
            value |= std::uint32_t{static_cast<std::uint8_t>(text[start + index])} << 8 * index;
        }
        write(port, value, size);
    }
    return *this;
}

ItmWriter& ItmWriter::hardware(unsigned discriminator, std::uint32_t value, unsigned size) {
    return source_packet(discriminator << 3 | 4, value, size);
}

std::string busy_itm_trace(std::size_t size) {
    std::mt19937 random(1);
    ItmWriter itm;
    itm.sync();
    for (std::uint32_t tick = 0; itm.bytes.size() < size; ++tick) {
        for (unsigned count = 2 + random() % 6; count > 0; --count) {
            (random() % 4 == 0 ? itm.sleep() : itm.sample(0x08000200 + random() % 400 * 2)).after(16384);
        }
        itm.enter(15).after(random() % 9000 + 1).data_pc(0, 0x08000140).data_write(0, tick).after(40);
        if (random() % 4 == 0) {
            const unsigned irq = 16 + random() % 8;
            itm.enter(irq).after(30).leave(irq).after(random() % 300 + 20).resume(15).after(12);
        }
        itm.leave(15).after(random() % 200 + 50);
        if (random() % 3 == 0) itm.enter(14).after(6).leave(14).after(90);
        itm.resume(0).after(12);
        if (tick % 8 != 0) continue;
        for (const char letter : "tick " + std::to_string(tick) + ": all is well\n") {
            itm.text(0, {&letter, 1}).after(200);
        }
    }
    return itm.bytes;
}

}  // namespace braid::test
