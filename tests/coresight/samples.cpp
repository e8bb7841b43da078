#include "coresight/samples.hpp"

#include <deque>
#include <sstream>

namespace braid::coresight::samples {
namespace {

class Collector final : public Consumer {
public:
    Collector(std::vector<Element>& all, std::size_t most_held) : all_(all), most_held_(most_held) {}

    bool take(std::span<const Element> batch) override {
        held_.insert(held_.end(), batch.begin(), batch.end());
        return held_.size() < most_held_;
    }
    void commit() override {
        all_.insert(all_.end(), held_.begin(), held_.end());
        held_.clear();
    }
    void discard() override { held_.clear(); }

private:
    std::vector<Element>& all_;
    std::vector<Element> held_;
    std::size_t most_held_;
};

void show_context(std::ostream& out, const Context& context) {
    constexpr const char* securities[] = {" S", " N", " root", " realm"};
    out << securities[static_cast<int>(context.security)];
    if (context.exception_level >= 0) out << " EL" << int{context.exception_level};
    if (context.has_vmid) out << " vmid=" << context.vmid;
    if (context.has_context_id) out << " id=" << context.context_id;
}

void show_element(std::ostream& out, const Element& element) {
    if (element.kind == ElementKind::range) {
        out << element.start << '-' << element.end << (element.has(Element::taken) ? " E" : " N");
    } else if (element.kind == ElementKind::context) {
        out << "context";
        show_context(out, element.context());
    } else {
        out << name_of(element.kind);
        const bool is_timed =
            element.kind == ElementKind::timestamp || element.kind == ElementKind::cycle_count;
        if (element.start != 0 && !is_timed) out << ' ' << element.start;
        if (element.end != 0 && element.kind != ElementKind::cycle_count) out << " >" << element.end;
        if (element.count != 0 && element.kind != ElementKind::missing_memory) out << " #" << element.count;
        if (element.reason > Reason::start) out << " (" << describe(element.reason).substr(0, 20) << ')';
    }
    if (element.has(Element::has_cycles)) out << " c" << element.cycles;
}

void show_packet(std::ostream& out, const Packet& packet) {
    out << name_of(packet.kind);
    if (packet.kind == PacketKind::atoms || packet.kind == PacketKind::mispredict) {
        for (unsigned index = 0; index < packet.count; ++index) {
            out << (index == 0 ? " " : "") << (packet.value >> index & 1 ? 'E' : 'N');
        }
    } else {
        if (packet.value != 0 && packet.kind != PacketKind::timestamp) out << " =" << packet.value;
        if (packet.count != 0) out << " #" << packet.count;
    }
    if (packet.has(Packet::has_address) || packet.address != 0) out << ' ' << packet.address;
    if (packet.has(Packet::has_address)) out << " T EJ?"[static_cast<int>(packet.isa)];
    if (packet.has(Packet::has_context)) show_context(out, packet.context);
    if (packet.has(Packet::has_timestamp)) out << " t" << packet.timestamp;
    if (packet.has(Packet::has_cycles) || packet.cycles != 0) out << " c" << packet.cycles;
    if (packet.resolved != 0) out << " r" << packet.resolved;
    if (packet.has(Packet::cancels)) out << " cancels";
    if (packet.has(Packet::marked)) out << " marked";
    if (packet.reason == Reason::data_trace) out << " data";
    if (packet.reason == Reason::conditional_trace) out << " conditional";
}

template <class Items, class Show>
std::string show_all(const Items& items, Show show_one) {
    std::string text;
    for (const auto& item : items) {
        std::ostringstream out;
        out << std::hex;
        show_one(out, item);
        std::istringstream words(out.str());
        const char* separator = text.empty() ? "" : ", ";
        for (std::string word; words >> word; separator = " ") {
            text += separator + word;
        }
    }
    return text;
}

struct Vocabulary {
    std::string sync;
    std::vector<const char*> packets;
};

Vocabulary vocabulary_of(const Config& config) {
    const bool counts_cycles = config.etmcr & 0x1000;
    switch (config.protocol) {
        case Protocol::etm3:
            return {short_sync + "08 01 01 20 00 00",
                    {"84", "88", "c4", "82", "8a", "a4", "01", "11", "81 c0 80 80 10", "81 98 80 80 48 3c",
                     "76", "42 85 01"}};
        case Protocol::ptm:
            if (counts_cycles)
                return {short_sync + "08 01 20 00 00 01",
                        {"84", "86", "c8 01", "01 04", "11 44 02", "42 05 08"}};
            return {short_sync + "08 01 20 00 00 01",
                    {"84", "86", "ac", "c8", "01", "11", "81 c0 80 80 50 1c", "72 11", "42 05"}};
        case Protocol::stm:
            return {stm_sync + "0f 30", {"01 02", "03 05", "24 01", "15 32 04", "28 11 05", "ef"}};
        case Protocol::itm:
            return {short_sync,
                    {"01 41", "0a 01 02", "17 00 10 00 00", "30", "c0 81 01", "70", "18", "94 05", "b4 01"}};
        default:
            if (config.trcidr8 != 0) {
                return {etm4_start,
                        {"f7", "f6", "db", "fa f7 2d 01", "f7 2e 01", "f6 30", "f7 f7 34", "9a 00 08 00 00",
                         "02 05"}};
            }
            return {etm4_start,
                    {"f7", "f6", "db", "fa", "c3", "95 00", "95 03", "95 08", "90", "9a 00 08 00 00", "04",
                     "06 1d 95 09", "81 31", "02 85 01", "71", "ac 02 95 00", "9a 00 40 00 00"}};
    }
}

}  // namespace

Data hex(std::string_view text) {
    Data bytes;
    for (std::size_t place = 0; (place = text.find_first_not_of(' ', place)) != text.npos; place += 2) {
        bytes.push_back(
            static_cast<std::uint8_t>(std::stoul(std::string(text.substr(place, 2)), nullptr, 16)));
    }
    return bytes;
}

const Data& a64_program() {
    static const Data bytes =
        hex("1f2003d5 600000b4 06000094 fdffff17 20003fd6 7f2003d5 df3f03d5 e0039fd6 1f2003d5 c0035fd6");
    return bytes;
}

const Memory& programs() {
    static const Data t32 = hex("00bf 10b1 00f004f8 fae7 00f0faef 00bf aff30080 7047");
    static const Data a32 = hex("0000a0e1 01008002 1eff2fe1");
    static const Memory memory = [] {
        Memory all;
        all.add(0x1000, a64_program());
        all.add(0x2000, t32);
        all.add(0x3000, a32);
        return all;
    }();
    return memory;
}

Config config(Protocol protocol, std::initializer_list<std::pair<const char*, std::uint32_t>> registers) {
    Config result = Config::for_protocol(protocol);
    result.etmcr = 0;
    result.trcconfigr = 1;
    for (const auto& [name, value] : registers) {
        if (!result.set_register(name, value)) throw Error(std::string("no register ") + name);
    }
    return result;
}

std::vector<Element> decode_with_threads(const Layout& layout, const Data& capture, unsigned threads,
                                         std::size_t chunk_size, std::size_t most_held) {
    std::vector<Element> all;
    std::deque<Collector> collectors;
    std::vector<Consumer*> consumers;
    while (consumers.size() < threads) {
        consumers.push_back(&collectors.emplace_back(all, most_held));
    }
    decode_in_parallel(layout, capture, consumers, {chunk_size, (threads + 1) / 2});
    return all;
}

std::string show(const std::vector<Element>& elements) {
    return show_all(elements, [](std::ostream& out, const Element& element) {
        const bool is_start = element.kind == ElementKind::no_sync && element.reason == Reason::start;
        if (!is_start && element.kind != ElementKind::end_of_trace) show_element(out, element);
    });
}

std::string show(const std::vector<Packet>& packets) {
    return show_all(packets, show_packet);
}

Data frame(const std::vector<Piece>& pieces) {
    std::deque<std::pair<std::uint8_t, std::uint8_t>> queue;
    for (const auto& [source, bytes] : pieces) {
        for (const std::uint8_t byte : bytes) {
            queue.emplace_back(source, byte);
        }
    }
    const auto source_at = [&](std::size_t index) { return index < queue.size() ? queue[index].first : 0; };
    const auto take = [&] {
        if (queue.empty()) return std::uint8_t{0};
        const std::uint8_t byte = queue.front().second;
        queue.pop_front();
        return byte;
    };
    Data frames;
    for (int source = -1; !queue.empty();) {
        std::uint8_t auxiliary = 0;
        for (int pair = 0; pair < 8; ++pair) {
            const bool delays = source_at(0) == source && source_at(1) != source && pair != 7;
            if (delays || source_at(0) != source) {
                source = source_at(delays);
                frames.push_back(static_cast<std::uint8_t>(source << 1 | 1));
                auxiliary |= delays << pair;
            } else {
                const std::uint8_t byte = take();
                frames.push_back(byte & 0xfe);
                auxiliary |= (byte & 1) << pair;
            }
            frames.push_back(pair == 7 ? auxiliary : take());
        }
    }
    return frames;
}

Data random_trace(const Config& config, std::size_t size, std::mt19937& random) {
    const Vocabulary vocabulary = vocabulary_of(config);
    std::string text;
    for (unsigned count = 0; text.size() < size * 3; ++count) {
        if (count % 200 == 0) text += vocabulary.sync + " ";
        text += std::string(vocabulary.packets[random() % vocabulary.packets.size()]) + " ";
    }
    return hex(text);
}

Capture random_capture(std::size_t size_of_each, unsigned seed) {
    const Config configs[] = {config(Protocol::etm3),
                              config(Protocol::etm3, {{"ETMCR", 0x1000}}),
                              config(Protocol::ptm, {{"ETMCR", 0x20000000}}),
                              config(Protocol::ptm, {{"ETMCR", 0x1000}}),
                              config(Protocol::etm4),
                              config(Protocol::etm4, {{"TRCCONFIGR", 0x1001}}),
                              config(Protocol::ete, {{"TRCIDR8", 8}}),
                              config(Protocol::stm),
                              config(Protocol::itm)};
    std::mt19937 random(seed);
    Capture capture;
    std::vector<Piece> traces;
    for (const Config& each : configs) {
        const auto id = static_cast<std::uint8_t>(0x10 + traces.size());
        capture.layout.sources.push_back({each, id, &programs()});
        traces.push_back({id, random_trace(each, size_of_each, random)});
    }
    std::vector<Piece> pieces;
    while (!traces.empty()) {
        const auto trace = traces.begin() + random() % traces.size();
        const auto end = trace->bytes.begin() + std::min<std::size_t>(1 + random() % 90, trace->bytes.size());
        pieces.push_back({trace->source, {trace->bytes.begin(), end}});
        trace->bytes.erase(trace->bytes.begin(), end);
        if (trace->bytes.empty()) traces.erase(trace);
    }
    capture.bytes = frame(pieces);
    return capture;
}

}  // namespace braid::coresight::samples
