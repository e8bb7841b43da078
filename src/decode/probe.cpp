#include "decode/probe.hpp"

#include <algorithm>

namespace braid::decode {
namespace {

using namespace coresight;

constexpr std::size_t first_sample = 64 << 10;
constexpr std::size_t largest_sample = 16 << 20;
/// How many good bytes one bad packet outweighs.
constexpr std::int64_t bad_packet_cost = 32;
constexpr int source_cost = 4;

struct Trial {
    Layout layout;
    double fit = 0;  ///< The share of the sample that made sense
};

Trial try_framing(Bytes sample, Framing framing, const std::vector<Config>& configs) {
    std::array<std::int64_t, source_limit> best_score{};
    std::array<const Config*, source_limit> best_config{};
    Statistics statistics;
    for (const Config& config : configs) {
        std::array<std::int64_t, source_limit> bad{};
        PacketDecoder decoder({framing, {{config}}}, [&](std::span<const Packet> packets) {
            for (const Packet& packet : packets) {
                bad[packet.source] += packet.kind == PacketKind::bad;
            }
        });
        decoder.push(sample);
        decoder.finish();
        statistics = decoder.statistics();
        for (std::size_t id = 0; id < source_limit; ++id) {
            const Statistics::Counts& counts = statistics.sources[id];
            const std::int64_t score = counts.bytes - counts.unsynchronised_bytes - bad[id] * bad_packet_cost;
            if (counts.packets == 0 || score <= best_score[id]) continue;
            best_score[id] = score;
            best_config[id] = &config;
        }
    }

    Trial trial = {{framing}};
    std::uint64_t total = statistics.unassigned_bytes;
    // A wrong framing hides data as padding, and scatters the rest over many IDs.
    const std::uint64_t least_total = (sample.size() - std::ranges::count(sample, 0)) / 2 + 1;
    bool has_strangers = false;
    for (std::size_t id = 0; id < source_limit; ++id) {
        total += statistics.sources[id].bytes;
        trial.fit += static_cast<double>(best_score[id]);
        if (framing != Framing::none && statistics.sources[id].bytes != 0) trial.fit -= source_cost;
        if (best_config[id] != nullptr) trial.layout.sources.push_back({*best_config[id], id});
        has_strangers |= best_config[id] == nullptr && statistics.sources[id].bytes != 0;
    }
    trial.fit /= static_cast<double>(std::max(total, least_total));
    // ITM needs no synchronisation, and so would make messages of a source that is known not to be one.
    const bool takes_rest =
        framing != Framing::none && !(has_strangers && configs[0].protocol == Protocol::itm);
    if (takes_rest || trial.layout.sources.empty()) trial.layout.sources.push_back({configs[0]});
    return trial;
}

/// Whether there is a full sync that is not part of a barrier.
bool has_port_sync(Bytes sample) {
    constexpr std::string_view sync = "\xff\xff\xff\x7f";
    const std::string_view text = as_text(sample);
    const std::size_t place = text.find(sync);
    if (place == text.npos) return false;
    return place % 16 != 0 || text.substr(place + 4, 12) != text.substr(place, 12) ||
           text.substr(place + 16).starts_with(sync);
}

/// The likelier ones first.
std::vector<Framing> framings_to_try(Bytes sample, const std::vector<Config>& configs) {
    std::vector<Framing> framings = {Framing::none};
    if (has_port_sync(sample)) framings.insert(framings.end(), {Framing::tpiu, Framing::dstream});
    const bool may_be_swo = std::ranges::any_of(configs, [](const Config& config) {
        return config.protocol == Protocol::itm || config.profile == Profile::microcontroller;
    });
    framings.push_back(may_be_swo ? Framing::swo : Framing::aligned);
    framings.push_back(may_be_swo ? Framing::aligned : Framing::swo);
    return framings;
}

}  // namespace

Layout probe(Input& input, std::optional<Framing> framing, const std::vector<Config>& configs) {
    if (framing == Framing::none && configs.size() == 1) return {*framing, {{configs[0]}}};
    for (std::size_t size = first_sample;;) {
        bool more = false;
        const Bytes sample = input.peek(size, more);
        std::optional<Trial> best;
        for (const Framing candidate : framing ? std::vector{*framing} : framings_to_try(sample, configs)) {
            // Inferring boundaries is slow on what has none, and SWO synchronises often or never.
            Trial trial = try_framing(
                candidate == Framing::swo ? sample.first(std::min(sample.size(), 4 * first_sample)) : sample,
                candidate, configs);
            if (!best || trial.fit > std::max(best->fit, 0.0) * 1.01) best = std::move(trial);
            if (best->fit > 0.99) break;
        }
        // A few bytes of anything can pass for ITM, so on a live stream wait for more unless they are
        // flawless.
        const bool is_itm = best->layout.sources[0].config.protocol == Protocol::itm;
        const bool is_flawless = best->layout.framing == Framing::none && best->fit > 0.99;
        const bool is_settled = best->fit > 0 && (!is_itm || is_flawless || sample.size() >= 256);
        if (is_settled || !more || sample.size() >= largest_sample) return best->layout;
        if (sample.size() == size) size *= 4;
    }
}

}  // namespace braid::decode
