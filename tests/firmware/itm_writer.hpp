#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace braid::test {

/// Encodes the packets of an ITM and a DWT (DDI 0403, appendix D4).
class ItmWriter {
public:
    ItmWriter& sync() { return raw({"\0\0\0\0\0\x80", 6}); }
    ItmWriter& overflow() { return raw("\x70"); }
    /// A local timestamp, `ticks` after the last.
    ItmWriter& after(std::uint32_t ticks, bool is_delayed = false);
    ItmWriter& global_timestamp(std::uint64_t ticks);

    ItmWriter& write(unsigned port, std::uint32_t value, unsigned size);
    /// A write for each `size` bytes.
    ItmWriter& text(unsigned port, std::string_view text, unsigned size = 1);

    ItmWriter& hardware(unsigned discriminator, std::uint32_t value, unsigned size);
    ItmWriter& enter(unsigned exception) { return hardware(1, 0x1000 | exception, 2); }
    ItmWriter& leave(unsigned exception) { return hardware(1, 0x2000 | exception, 2); }
    ItmWriter& resume(unsigned exception) { return hardware(1, 0x3000 | exception, 2); }
    ItmWriter& sample(std::uint32_t pc) { return hardware(2, pc, 4); }
    ItmWriter& sleep() { return hardware(2, 0, 1); }
    ItmWriter& data_pc(unsigned comparator, std::uint32_t pc) { return hardware(8 + 2 * comparator, pc, 4); }
    ItmWriter& data_write(unsigned comparator, std::uint32_t value) {
        return hardware(17 + 2 * comparator, value, 4);
    }

    ItmWriter& raw(std::string_view more) {
        bytes += more;
        return *this;
    }

    std::string bytes;

private:
    ItmWriter& source_packet(unsigned header, std::uint32_t value, unsigned size);
    void continued(std::uint64_t value, unsigned least_size);
};

/// About `size` bytes of what a busy program sends: samples, nested interrupts, a watchpoint and a log.
std::string busy_itm_trace(std::size_t size);

}  // namespace braid::test
