// The ETB, and the TMC in its ETF and ETB configurations.

#include <algorithm>

#include "base/bits.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"
#include "board/device.hpp"

namespace braid::board {
namespace {

constexpr std::uint32_t frame_words = 4;

/// What the two have in common: the size, and a formatter that is flushed to stop it.
class FormattingBuffer : public Buffer {
public:
    using Buffer::Buffer;

protected:
    static constexpr std::uint32_t format = 1 << 0;
    static constexpr std::uint32_t continuous = 1 << 1;

    bool is_capturing() { return bit(read(CTL), 0); }

    /// Returns whether it is a TMC.
    bool identify_buffer() {
        check_type({0x21, 0x32});
        const std::uint32_t part = (read(PIDR.at(0)) & 0xFF) | (read(PIDR.at(1)) & 0xF) << 8;
        const bool is_tmc = part == 0x961 || (part >= 0x9E8 && part <= 0x9EA);
        if (!is_tmc && part != 0x907)
            refuse_as("a buffer that braid does not know (part " + hexadecimal(part) + ")");
        if (is_tmc && bit(read(DEVID), 6)) refuse_as("an ETR, which needs memory from the kernel's driver");
        words_ = read(RDP);
        if (words_ == 0 || words_ % frame_words != 0 || words_ > 1 << 26)
            component.refuse("its size cannot be " + hexadecimal(words_) +
                             " words; check that it has a clock");
        return is_tmc;
    }

    std::string describe(bool capturing, bool full, std::uint32_t words) const {
        return std::string(capturing ? "capturing, " : "stopped, ") +
               (full ? "wrapped" : format_size(std::uint64_t{4} * words) + " used") + " of " +
               format_size(std::uint64_t{4} * words_);
    }

    static void append_word(std::string& bytes, std::uint32_t word) {
        for (int shift = 0; shift < 32; shift += 8) {
            bytes += static_cast<char>(word >> shift);
        }
    }

    std::uint32_t words_ = 0;
};

class Etb : public FormattingBuffer {
public:
    using FormattingBuffer::FormattingBuffer;

    void identify() override {
        if (identify_buffer()) refuse_as("a TMC, whose kind is etf");
    }

    Steps start() override {
        return {[this] { return disable(); },
                [this] {
                    write(RWP, 0);
                    write(RRP, 0);
                    write(TRG, 0);
                    write(FFCR, format);
                    write(CTL, 1);
                    return std::nullopt;
                }};
    }

    Steps stop() override {
        return {[this] { return is_capturing() ? std::optional(flush_and_stop()) : std::nullopt; },
                [this] { return disable(); }};
    }

    void shut_down() override { write(CTL, 0); }
    Wait stopped() const override { return {FFSR, 1, true}; }
    std::string state() override { return describe(is_capturing(), bit(read(STS), 0), read(RWP)); }
    bool holds_trace() override { return bit(read(STS), 0) || read(RWP) != 0; }

    Contents drain() override {
        Contents contents{.wrapped = bit(read(STS), 0)};
        // A frame that was left unfinished has overwritten the start of the oldest, and both are dropped.
        const std::uint32_t end = read(RWP) % words_;
        const std::uint32_t partial = end % frame_words;
        const std::uint32_t skipped = partial ? frame_words : 0;
        write(RRP, contents.wrapped ? (end - partial + skipped) % words_ : 0);
        for (std::uint32_t left = contents.wrapped ? words_ - skipped : end - partial; left > 0; --left) {
            append_word(contents.bytes, read(RRD));
        }
        return contents;
    }

private:
    Wait disable() {
        write(CTL, 0);
        return stopped();
    }
};

class Tmc : public FormattingBuffer {
public:
    using FormattingBuffer::FormattingBuffer;

    void identify() override {
        if (!identify_buffer()) refuse_as("an etb");
        if (!component.is_sink() && !bit(read(DEVID), 7))
            component.refuse("it is built as a buffer without an output; remove its to=");
    }

    Steps start() override {
        return {[this] {
                    write(CTL, 0);
                    return stopped();
                },
                [this] {
                    constexpr std::uint32_t circular_buffer = 0;
                    constexpr std::uint32_t hardware_fifo = 2;
                    write(MODE, component.is_sink() ? circular_buffer : hardware_fifo);
                    write(FFCR, format | continuous);
                    write(component.is_sink() ? TRG : BUFWM, 0);
                    write(CTL, 1);
                    return std::nullopt;
                }};
    }

    /// As a sink it stays enabled, in the state that its manual calls Stopped, because only then is it read.
    Steps stop() override {
        return {
            [this] { return is_capturing() && !is_ready() ? std::optional(flush_and_stop()) : std::nullopt; },
            [this] { return stopped(); },
            [this] {
                if (!component.is_sink()) write(CTL, 0);
                return std::nullopt;
            }};
    }

    void shut_down() override { write(CTL, 0); }
    Wait stopped() const override { return {STS, 2, true}; }

    std::string state() override {
        if (!is_capturing()) return "off";
        if (!component.is_sink()) return "passing trace on";
        return describe(!is_ready(), bit(read(STS), 0), read(CBUFLEVEL));
    }

    bool holds_trace() override { return is_capturing() && (bit(read(STS), 0) || read(CBUFLEVEL) != 0); }

    /// It gives the oldest word first, and then a value that the formatter never writes.
    Contents drain() override {
        if (!is_capturing()) return {};
        Contents contents{.wrapped = bit(read(STS), 0)};
        for (std::uint32_t left = words_; left > 0; --left) {
            const std::uint32_t word = read(RRD);
            if (word == UINT32_MAX) break;
            append_word(contents.bytes, word);
        }
        contents.bytes.resize(contents.bytes.size() / 16 * 16);
        return contents;
    }

private:
    bool is_ready() { return bit(read(STS), 2); }
};

}  // namespace

std::unique_ptr<Buffer> make_buffer(const Component& component, Bus& bus) {
    if (component.kind == Kind::etb) return std::make_unique<Etb>(component, bus);
    return std::make_unique<Tmc>(component, bus);
}

}  // namespace braid::board
