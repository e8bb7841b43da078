#include "coresight/samples.hpp"
#include "fuzz/target.hpp"

namespace braid::fuzz {
namespace {

using namespace coresight;

/// What an input of one protocol starts with. The code is at 0x4000, beside the sample programs.
struct Preamble {
    std::uint32_t registers[5];
    std::uint8_t profile;
    std::uint8_t switches;
    std::uint8_t piece;
    std::uint8_t chunk;
    std::uint8_t code[64];
};

std::array<std::uint32_t*, 5> registers_of(Config& config) {
    if (config.protocol == Protocol::etm4 || config.protocol == Protocol::ete) {
        return {&config.trcconfigr, &config.trcidr0, &config.trcidr1, &config.trcidr2, &config.trcidr8};
    }
    return {&config.etmcr, &config.etmidr, &config.etmccer, &config.itmtcr, &config.trcdevarch};
}

/// However a capture is cut or shared out, it must give the same.
void decode_every_way(const Layout& layout, const samples::Data& capture, std::size_t piece,
                      std::size_t chunk) {
    const std::vector<Element> whole = samples::decode<Element>(layout, capture);
    if (chunk % 4 == 0) {
        require(samples::decode<Element>(layout, capture, {piece + 1}) == whole, "pieces agree");
    } else if (chunk % 4 == 1) {
        require(
            samples::decode<Packet>(layout, capture, {piece + 1}) == samples::decode<Packet>(layout, capture),
            "packets agree");
    } else if (chunk % 4 == 2) {
        require(samples::decode_with_threads(layout, capture, 2, 16 + chunk, piece + 1) == whole,
                "threads agree");
    }
}

template <Protocol Kind>
void run_protocol(Bytes input) {
    if (input.size() < sizeof(Preamble)) return;
    Preamble preamble;
    std::memcpy(&preamble, input.data(), sizeof preamble);
    Config config = Config::for_protocol(Kind);
    for (std::size_t index = 0; std::uint32_t* each : registers_of(config)) {
        *each = preamble.registers[index++];
    }
    config.profile = static_cast<Profile>(preamble.profile % 3);
    config.starts_synchronised = preamble.switches & 1;
    config.defers_timestamps = preamble.switches & 2;
    config.lists_idle_cycles = preamble.switches & 4;
    Memory memory = samples::programs();
    memory.add(0x4000, preamble.code);
    memory.add(UINT32_MAX - 31, preamble.code);
    memory.add(UINT64_MAX - 63, preamble.code);
    decode_every_way({Framing::none, {{config, 1, &memory}}}, {input.begin() + sizeof preamble, input.end()},
                     preamble.piece, preamble.chunk);
}

template <Protocol Kind>
Seeds protocol_seeds() {
    Seeds seeds;
    std::mt19937 random(1);
    for (Source source : samples::random_capture(1, 0).layout.sources) {
        const auto family = [](Protocol each) { return each == Protocol::ete ? Protocol::etm4 : each; };
        if (family(source.config.protocol) != family(Kind)) continue;
        for (std::uint8_t chunk = 0; chunk < 3; ++chunk) {
            Preamble preamble{.piece = 6, .chunk = chunk};
            for (std::size_t index = 0; const std::uint32_t* each : registers_of(source.config)) {
                preamble.registers[index++] = *each;
            }
            std::ranges::copy(samples::a64_program(), preamble.code);
            seeds.emplace_back(reinterpret_cast<const char*>(&preamble), sizeof preamble);
            for (int part = 0; part < 3; ++part) {
                seeds.back() += as_text(samples::random_trace(source.config, 60, random));
            }
        }
    }
    return seeds;
}

void run_frames(Bytes input) {
    if (input.size() < 3) return;
    static const Layout sources = samples::random_capture(1, 0).layout;
    Layout layout = sources;
    layout.framing = static_cast<Framing>(1 + input[0] % 4);
    decode_every_way(layout, {input.begin() + 3, input.end()}, input[1], input[2]);
}

Seeds frame_seeds() {
    Seeds seeds;
    for (char kind = 0; kind < 12; ++kind) {
        seeds.push_back({static_cast<char>(kind % 4), 20, static_cast<char>(kind / 4)});
        seeds.back() += kind % 4 == 0 ? "" : "\xff\xff\xff\x7f";
        seeds.back() += as_text(samples::random_capture(50, kind).bytes);
    }
    return seeds;
}

template <Protocol Kind>
Target protocol_target(const char* name) noexcept {
    return {name, run_protocol<Kind>, protocol_seeds<Kind>};
}

const Target stream_targets[] = {
    {"frames", run_frames, frame_seeds},   protocol_target<Protocol::etm3>("etm3"),
    protocol_target<Protocol::ptm>("ptm"), protocol_target<Protocol::etm4>("etm4"),
    protocol_target<Protocol::ete>("ete"), protocol_target<Protocol::stm>("stm"),
    protocol_target<Protocol::itm>("itm")};

}  // namespace
}  // namespace braid::fuzz
