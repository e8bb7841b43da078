#include "base/bytes.hpp"
#include "coresight/itm/parser.hpp"
#include "coresight/packet_stream.hpp"
#include "coresight/source_decoder.hpp"

namespace braid::coresight::itm {
namespace {

/// Turns ITM and DWT packets into elements.
class Interpreter {
public:
    /// The timestamp prescaler only applies to the SWO clock (ITMTCR.SWOENA).
    explicit Interpreter(const Source& source)
        : source_(*source.id),
          prescale_shift_(source.config.itmtcr & 0x10 ? (source.config.itmtcr >> 8 & 3) * 2 : 0) {}

    void announce(Workspace& workspace, Reason reason, std::uint64_t offset) const {
        workspace.elements.add(
            {.kind = ElementKind::no_sync, .source = source_, .reason = reason, .offset = offset});
    }

    void take(Workspace& workspace, const Packet& packet) {
        switch (packet.kind) {
            case PacketKind::bad:
                awaits_high_bits_ = true;
                // Noise often parses as a change of page, and most chips have only the first.
                page_ = 0;
                return announce(workspace, packet.reason, packet.offset);
            case PacketKind::overflow:
                overflowed_ = true;
                local_time_ = 0;
                return;
            case PacketKind::extension:
                if (packet.count == 0 && packet.header < 0x80)
                    page_ = static_cast<std::uint8_t>(packet.value);
                return;
            case PacketKind::data:
            case PacketKind::hardware_data:
                return report(
                    workspace, packet,
                    message(packet.address, packet.value, packet.count, packet.kind == PacketKind::data));
            case PacketKind::local_timestamp:
                return report(workspace, packet, local_timestamp(packet.value, packet.count));
            case PacketKind::global_timestamp_low:
                global_time_ = Cursor::Update{packet.value, packet.count}.applied_to(global_time_);
                awaits_high_bits_ |= packet.has(Packet::high_bits_follow);
                break;
            case PacketKind::global_timestamp_high:
                global_time_ = packet.value << 26 | (global_time_ & 0x3ffffff);
                awaits_high_bits_ = false;
                break;
            default:
                return;
        }
        if (awaits_high_bits_) return;
        report(workspace, packet,
               {.start = global_time_, .end = global_time_, .kind = ElementKind::timestamp});
    }

    /// Takes writes, DWT packets and local timestamps, which are nearly all, while the longest would fit.
    [[gnu::always_inline]] std::uint32_t take_in_bulk(Workspace& workspace, Parser& /*parser*/,
                                                      const Run& run, std::uint32_t index,
                                                      Statistics::Counts& counts) {
        constexpr std::uint32_t longest = 5;
        while (index + longest <= run.size && !overflowed_) {
            const std::uint8_t* const bytes = run.bytes + index;
            const unsigned header = bytes[0];
            const auto payload = load<std::uint32_t>(bytes + 1);
            Element* const out = workspace.elements.reserve();
            unsigned size = 0;
            if (header & 3) {
                size = Parser::payload_size(header);
                *out = message(header >> 3, payload & ~0U >> (32 - size * 8), size * 8, (header & 4) == 0);
            } else if (Parser::is_short_timestamp(header)) {
                *out = local_timestamp(header >> 4, 0);
            } else if (const std::uint32_t ends = ~payload & 0x80808080;
                       Parser::is_long_timestamp(header) && ends) {
                size = std::countr_zero(ends) / 8 + 1;
                const std::uint32_t own = payload & (ends ^ (ends - 1));
                *out = local_timestamp(
                    (own & 0x7f) | (own >> 1 & 0x3f80) | (own >> 2 & 0x1fc000) | (own >> 3 & 0xfe00000),
                    header >> 4 & 3);
            } else {
                break;
            }
            out->source = source_;
            out->offset = run.offset(index);
            workspace.elements.extend_to(out + 1);
            index += 1 + size;
            ++counts.packets;
        }
        return index;
    }

    Reason drain(Workspace& /*workspace*/) const { return overflowed_ ? Reason::overflow : Reason::none; }

    bool operator==(const Interpreter&) const = default;

private:
    Element message(std::uint64_t port, std::uint64_t value, unsigned bits, bool is_software) const {
        return {.start = value,
                .count = static_cast<std::uint32_t>(port + (is_software ? page_ * 32 : 0)),
                .kind = is_software ? ElementKind::message : ElementKind::hardware_message,
                .size = static_cast<std::uint8_t>(bits)};
    }

    Element local_timestamp(std::uint64_t step, unsigned control) {
        local_time_ += step << prescale_shift_;
        return {.end = local_time_,
                .count = static_cast<std::uint32_t>(step),
                .kind = ElementKind::local_timestamp,
                .size = static_cast<std::uint8_t>(control)};
    }

    void report(Workspace& workspace, const Packet& packet, Element element) {
        element.source = source_;
        element.offset = packet.offset;
        if (std::exchange(overflowed_, false)) element.flags = Element::after_overflow;
        workspace.elements.add(element);
    }

    std::uint64_t local_time_ = 0;
    std::uint64_t global_time_ = 0;
    std::uint8_t source_;
    std::uint8_t prescale_shift_;
    std::uint8_t page_ = 0;
    bool awaits_high_bits_ = true;
    bool overflowed_ = false;
};

}  // namespace
}  // namespace braid::coresight::itm

namespace braid::coresight {

std::unique_ptr<SourceDecoder> make_itm_decoder(const Source& source, Depth depth) {
    return make_protocol_decoder<PacketStream<itm::Parser>, itm::Interpreter>(source, depth);
}

}  // namespace braid::coresight
