#include "formats/ctf/packet.hpp"

#include <algorithm>

namespace braid::ctf {
namespace {

bool are_zeros(Bytes bytes) {
    return std::ranges::all_of(bytes, [](std::uint8_t byte) { return byte == 0; });
}

}  // namespace

bool PacketReader::is_padding(const NamedBytes& file, std::uint64_t offset) const {
    return trace_.may_be_padded && are_zeros(file.bytes.subspan(offset));
}

std::optional<Packet> PacketReader::find(const NamedBytes& file, std::uint64_t offset,
                                         timeline::Warnings* warnings) {
    const std::uint64_t clock = registers_[registers::clock];
    const char* problem = nullptr;
    const auto warn = [&](const std::string& text) {
        if (warnings && problem) warnings->damage(file.name, offset, text);
    };
    for (std::uint64_t place = offset; place < file.bytes.size();) {
        Packet packet{.offset = place};
        const char* fault = read(file.bytes.subspan(place), packet);
        if (!fault) {
            if (problem) warn(problem + ("; reading resumes at offset " + std::to_string(place)));
            return packet;
        }
        if (!problem) problem = fault;
        registers_[registers::clock] = clock;
        if (trace_.leading_magic.empty()) break;
        place = as_text(file.bytes).find(trace_.leading_magic, place + 1);
    }
    if (!problem || is_padding(file, offset)) return std::nullopt;
    const Bytes rest = file.bytes.subspan(offset);
    if (are_zeros(rest)) {
        warn("the last " + std::to_string(rest.size()) + " bytes are zeros, and are skipped");
    } else if (offset == 0) {
        warn(std::string("this is not a stream of the trace (") + problem + "), and is skipped");
    } else {
        warn(problem + std::string("; the rest of the file is skipped"));
    }
    return std::nullopt;
}

/// Bisects, since each header that is walked costs a page fault. The magic number may also occur in an event,
/// so a place counts only if several packets of this stream follow each other from there.
std::uint64_t PacketReader::skip_towards(const NamedBytes& file, const Packet& packet, timeline::Time time) {
    constexpr std::uint64_t near_enough = 1 << 18;
    const std::uint64_t instance = registers_[registers::stream_instance];
    std::uint64_t low = packet.next_offset;
    for (std::uint64_t high = file.bytes.size(); !trace_.leading_magic.empty() && high - low > near_enough;) {
        const std::uint64_t middle = low + (high - low) / 2;
        const std::string_view searched = as_text(file.bytes).substr(0, high);
        std::uint64_t place = searched.find(trace_.leading_magic, middle);
        while (place < high && !starts_a_chain(file.bytes, place, packet.layout, instance)) {
            place = searched.find(trace_.leading_magic, place + 1);
        }
        if (place < high && packet.layout->to_time(registers_[registers::clock]) < time) {
            low = place;
        } else {
            high = middle;
        }
    }
    return low;
}

/// If so, the clock's register holds the first packet's time.
bool PacketReader::starts_a_chain(Bytes file, std::uint64_t offset, const StreamLayout* layout,
                                  std::uint64_t instance) {
    constexpr int chain_length = 4;
    std::uint64_t first_time = 0;
    for (int count = 0; count < chain_length && offset < file.size(); ++count) {
        Packet packet{.offset = offset};
        if (read(file.subspan(offset), packet) || packet.is_cut || packet.layout != layout ||
            registers_[registers::stream_instance] != instance) {
            return false;
        }
        if (count == 0) first_time = registers_[registers::clock];
        offset = packet.next_offset;
    }
    registers_[registers::clock] = first_time;
    return true;
}

const char* PacketReader::read(Bytes rest, Packet& packet) {
    arena_.clear();
    Cursor cursor{.data = rest.data(), .end = rest.size() * 8, .registers = registers(), .arena = &arena_};
    const char* problem =
        trace_.budget.is_overdrawn() ? ValueBudget::problem : decode_packet(rest, cursor, packet);
    trace_.budget.settle(cursor.values_since(0, problem != nullptr), problem ? 0 : cursor.position);
    return problem;
}

const char* PacketReader::decode_packet(Bytes rest, Cursor& cursor, Packet& packet) {
    constexpr const char* cut = "the file ends inside a packet's header";
    registers_[registers::pid] = static_cast<std::uint64_t>(trace_.pid);
    registers_[registers::pid_namespace] = 0;
    registers_[registers::tid] = static_cast<std::uint64_t>(timeline::no_id);
    registers_[registers::cpu] = static_cast<std::uint64_t>(trace_.cpu);

    if (!as_text(rest).starts_with(trace_.leading_magic.substr(0, rest.size()))) {
        return "a packet's magic number is missing";
    }
    timeline::Value* header = arena_.values(trace_.header_value_count);
    if (!decode(trace_.packet_header, cursor, header)) return cursor.problem ? cursor.problem : cut;
    if (trace_.has_magic && registers_[registers::magic] != packet_magic) {
        return "a packet's magic number is missing";
    }
    for (std::size_t index = 0; trace_.uuid_value && index < trace_.uuid.size(); ++index) {
        if (static_cast<char>(header[*trace_.uuid_value][index].as_unsigned()) != trace_.uuid[index]) {
            return "a packet has the UUID of another trace";
        }
    }
    const auto stream = trace_.has_stream_class ? trace_.streams.find(registers_[registers::stream_class])
                                                : trace_.streams.begin();
    if (stream == trace_.streams.end()) return "a packet's stream class is not in the metadata";
    const StreamLayout& layout = stream->second;

    timeline::Value* context = arena_.values(layout.packet_value_count);
    if (!decode(layout.packet_context, cursor, context)) return cursor.problem ? cursor.problem : cut;

    // Either size stands in for the other. With neither, the packet is the whole file.
    const bool has_content_size = layout.packet_bits[registers::content_size] != 0;
    const bool has_packet_size = layout.packet_bits[registers::packet_size] != 0;
    std::uint64_t content = has_content_size ? registers_[registers::content_size] : cursor.end;
    const std::uint64_t size = has_packet_size ? registers_[registers::packet_size] : align_up(content, 8);
    if (!has_content_size) content = size;
    if (size == 0 || size % 8 != 0 || content > size || content < cursor.position) {
        return "a packet's size is impossible";
    }
    packet.layout = &layout;
    packet.is_cut = size > cursor.end;
    packet.next_offset = packet.offset + std::min(size, cursor.end) / 8;
    packet.events_start = cursor.position;
    packet.events_end = std::min(content, cursor.end);
    packet.context_values = context;
    // A packet that seems cut, yet has another behind its content and padding, only has a wrong size.
    if (packet.is_cut && content < cursor.end && !trace_.leading_magic.empty()) {
        const std::size_t next = as_text(rest).find_first_not_of('\0', align_up(content, 8) / 8);
        if (next < rest.size() && as_text(rest).substr(next).starts_with(trace_.leading_magic)) {
            packet.is_cut = false;
            packet.has_wrong_size = true;
            packet.next_offset = packet.offset + next;
        }
    }
    return nullptr;
}

}  // namespace braid::ctf
