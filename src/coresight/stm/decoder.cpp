#include "coresight/source_decoder.hpp"
#include "coresight/stm/parser.hpp"

namespace braid::coresight::stm {
namespace {

/// Turns STM packets into messages, each with its master and channel.
class Interpreter {
public:
    explicit Interpreter(const Source& source) : source_(*source.id) {}

    void announce(Workspace& workspace, Reason reason, std::uint64_t offset) const {
        workspace.elements.add(
            {.kind = ElementKind::no_sync, .source = source_, .reason = reason, .offset = offset});
    }

    void take(Workspace& workspace, const Packet& packet) {
        const auto value = static_cast<std::uint16_t>(packet.value);
        switch (packet.kind) {
            case PacketKind::bad:
                has_master_ = false;
                return announce(workspace, packet.reason, packet.offset);
            case PacketKind::version:
                master_ = channel_ = 0;
                return;
            case PacketKind::master:
                master_ = packet.count == 8 ? (master_ & 0xff00) | value : value;
                channel_ = 0;
                has_master_ = true;
                return;
            case PacketKind::channel:
                channel_ = packet.count == 8 ? (channel_ & 0xff00) | value : value;
                return;
            case PacketKind::global_error:
                master_ = channel_ = 0;
                has_master_ = false;
                return report(workspace, packet, Element::global_error);
            case PacketKind::master_error:
                channel_ = 0;
                return report(workspace, packet, Element::master_error);
            case PacketKind::trigger:
                return report(workspace, packet, Element::is_trigger);
            case PacketKind::frequency:
                return report(workspace, packet, Element::is_frequency);
            case PacketKind::data:
            case PacketKind::flag:
                return report(workspace, packet, 0);
            default:
                if (packet.has(Packet::has_timestamp)) report(workspace, packet, 0);
        }
    }

    static Reason drain(Workspace& /*workspace*/) { return Reason::none; }

    bool operator==(const Interpreter&) const = default;

private:
    void report(Workspace& workspace, const Packet& packet, std::uint16_t flags) const {
        if (has_master_) flags |= Element::has_master;
        if (packet.has(Packet::marked)) flags |= Element::marked;
        if (packet.has(Packet::has_timestamp)) flags |= Element::has_timestamp;
        workspace.elements.add({.start = packet.value,
                                .end = packet.timestamp,
                                .count = std::uint32_t{master_} << 16 | channel_,
                                .kind = ElementKind::message,
                                .source = source_,
                                .size = static_cast<std::uint8_t>(packet.count),
                                .flags = flags,
                                .offset = packet.offset});
    }

    std::uint16_t master_ = 0;
    std::uint16_t channel_ = 0;
    std::uint8_t source_;
    bool has_master_ = false;
};

}  // namespace
}  // namespace braid::coresight::stm

namespace braid::coresight {

std::unique_ptr<SourceDecoder> make_stm_decoder(const Source& source, Depth depth) {
    return make_protocol_decoder<stm::Parser, stm::Interpreter>(source, depth);
}

}  // namespace braid::coresight
