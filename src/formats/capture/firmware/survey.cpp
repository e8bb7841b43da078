#include "formats/capture/firmware/survey.hpp"

#include "formats/capture/firmware/dwt.hpp"
#include "formats/capture/firmware/itm_reader.hpp"

namespace braid::capture {
namespace {

constexpr std::uint64_t surveyed_packets = 1 << 16;
constexpr std::size_t most_addresses = 1024;
/// One alone measures nothing, and may be forged by damage.
constexpr std::uint64_t least_global_timestamps = 2;

Survey survey_itm(const SourceTrace& trace) {
    Survey found;
    ItmReader reader(trace, {});
    std::uint64_t count = 0;
    std::uint64_t global_timestamps = 0;
    for (std::span<const Message> messages;
         count < surveyed_packets && !(messages = reader.next()).empty();) {
        for (const Message& message : messages) {
            global_timestamps += message.kind == Message::Kind::global_timestamp;
            count += message.kind <= Message::Kind::hardware;
            if (message.kind == Message::Kind::stimulus) found.text_ports.learn(message);
            if (message.kind != Message::Kind::hardware) continue;
            const DwtPacket packet = classify_dwt(message);
            found.has_exceptions |= packet == DwtPacket::exception;
            const bool has_pc = packet == DwtPacket::sample || packet == DwtPacket::data_pc;
            if (has_pc && found.addresses.size() < most_addresses) found.addresses.push_back(message.value);
        }
    }
    found.has_trace = count != 0;
    // Damage forges a few. Real ones follow every packet, or every few when the port is busy.
    constexpr std::uint64_t most_per_timestamp = 32;
    found.has_local_timestamps =
        reader.local_timestamps() != 0 && reader.local_timestamps() * most_per_timestamp >= count;
    found.has_global_timestamps = global_timestamps >= least_global_timestamps;
    return found;
}

Survey survey_packets(const SourceTrace& trace) {
    using coresight::Packet;
    Survey found;
    std::uint64_t count = 0;
    std::uint64_t timestamps = 0;
    Feed<Packet> feed(trace, [&](std::span<const Packet> packets) {
        count += packets.size();
        for (const Packet& packet : packets) {
            timestamps += packet.timestamp != 0;
            if (packet.has(Packet::has_address) && found.addresses.size() < most_addresses)
                found.addresses.push_back(packet.address);
        }
    });
    while (count < surveyed_packets && feed.advance()) {
    }
    found.has_trace = count != 0;
    found.has_global_timestamps = timestamps >= least_global_timestamps;
    return found;
}

}  // namespace

Survey survey(const SourceTrace& trace) {
    return trace.source.config.protocol == coresight::Protocol::itm ? survey_itm(trace)
                                                                    : survey_packets(trace);
}

}  // namespace braid::capture
