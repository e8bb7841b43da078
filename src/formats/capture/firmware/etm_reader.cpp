#include "formats/capture/firmware/etm_reader.hpp"

#include "formats/capture/firmware/exceptions.hpp"

namespace braid::capture {

using coresight::Packet;
using coresight::PacketKind;

EtmExceptionReader::EtmExceptionReader(const SourceTrace& trace, Dating dating)
    : MessageReader(std::move(dating)),
      feed_(trace,
            [this](std::span<const Packet> packets) {
                for (const Packet& packet : packets) {
                    take(packet);
                }
            }),
      protocol_(trace.source.config.protocol) {}

void EtmExceptionReader::take(const Packet& packet) {
    using enum Message::Kind;
    if (packet.kind == PacketKind::exception || packet.has(Packet::has_exception)) {
        // Tail-chaining is one event, with one timestamp.
        if (!std::exchange(has_returned_, false)) queue_.pass_over_waiting();
        if (const auto number = exception_of_etm(protocol_, packet.value))
            queue_.add(exception_entry, packet.offset).channel = *number;
    } else if (packet.kind == PacketKind::exception_return) {
        queue_.pass_over_waiting();
        queue_.add(exception_return, packet.offset);
        has_returned_ = true;
    } else if (packet.kind == PacketKind::atoms || packet.kind == PacketKind::address) {
        if (std::exchange(has_returned_, false)) queue_.add(execution, packet.offset);
        if (packet.kind == PacketKind::atoms) queue_.count_instructions(packet.count);
    } else if (packet.kind == PacketKind::timestamp && queue_.dating().has_timestamps()) {
        queue_.stamp(packet.timestamp, Accuracy::exact);
    } else if (packet.kind == PacketKind::bad) {
        queue_.add_loss(damage, packet.offset);
    } else if (packet.kind == PacketKind::overflow || packet.reason == coresight::Reason::overflow) {
        queue_.add_loss(overflow, packet.offset);
    } else if (packet.kind == PacketKind::trace_on ||
               (packet.kind == PacketKind::instruction_sync && packet.reason != coresight::Reason::none)) {
        if (has_started_) queue_.add_loss(pause, packet.offset);
    }
    has_started_ |= packet.kind == PacketKind::atoms;
}

}  // namespace braid::capture
