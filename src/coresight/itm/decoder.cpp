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
            case PacketKind::hardware_data: {
                const bool is_software = packet.kind == PacketKind::data;
                return report(
                    workspace, packet,
                    {.start = packet.value,
                     .count = static_cast<std::uint32_t>(packet.address + (is_software ? page_ * 32 : 0)),
                     .kind = is_software ? ElementKind::message : ElementKind::hardware_message,
                     .size = static_cast<std::uint8_t>(packet.count)});
            }
            case PacketKind::local_timestamp:
                local_time_ += packet.value << prescale_shift_;
                return report(workspace, packet,
                              {.end = local_time_,
                               .count = static_cast<std::uint32_t>(packet.value),
                               .kind = ElementKind::local_timestamp,
                               .size = static_cast<std::uint8_t>(packet.count)});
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

    Reason drain(Workspace& /*workspace*/) const { return overflowed_ ? Reason::overflow : Reason::none; }

    bool operator==(const Interpreter&) const = default;

private:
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
