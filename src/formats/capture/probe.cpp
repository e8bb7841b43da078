#include "formats/capture/probe.hpp"

#include <algorithm>
#include <ranges>

namespace braid::capture {
namespace {

using namespace coresight;

constexpr std::size_t first_sample = 64 << 10;
constexpr std::size_t largest_sample = 16 << 20;
/// How many good bytes one bad packet outweighs.
constexpr std::int64_t bad_packet_cost = 32;
constexpr int source_cost = 4;

constexpr std::uint32_t cycle_accurate = 1U << 12;                 // ETMCR
constexpr std::uint32_t context_ids = 3U << 14;                    // ETMCR
constexpr std::uint32_t one_or_four_vmid_bytes = (1U | 4U) << 10;  // TRCIDR2

struct Trial {
    Layout layout;
    double fit = 0;  ///< The share of the sample that made sense
};

/// What one set of registers makes of a sample.
struct SampleParse {
    struct PacketCounts {
        std::int64_t bad = 0;
        std::int64_t alignments = 0;
        std::int64_t stray_cycle_counts = 0;

        /// Damage can forge a cycle count or two.
        std::int64_t faults() const { return bad + stray_cycle_counts / 4; }
    };

    SampleParse(Bytes sample, Framing framing, const Config& registers) : config(registers) {
        // ETMv3 parses without a bad packet whether or not it is cycle-accurate.
        const bool denies_cycles = config.protocol == Protocol::etm3 && !(config.etmcr & cycle_accurate);
        PacketDecoder decoder({framing, {{config}}}, [&](std::span<const Packet> packets) {
            for (const Packet& packet : packets) {
                PacketCounts& counted = packet_counts[packet.source];
                counted.bad += packet.kind == PacketKind::bad;
                counted.alignments += packet.kind == PacketKind::alignment;
                counted.stray_cycle_counts += denies_cycles && packet.has(Packet::has_cycles);
            }
        });
        decoder.push(sample);
        decoder.finish();
        statistics = decoder.statistics();
    }

    /// Whether faults come in half of the synchronisation periods, which is more than damage explains.
    bool misreads(std::size_t id) const {
        return packet_counts[id].alignments != 0 &&
               packet_counts[id].faults() * 2 >= packet_counts[id].alignments;
    }

    Config config;
    std::array<PacketCounts, source_limit> packet_counts;
    Statistics statistics;
};

/// The usual other values of the settings that change how bytes are read.
std::vector<Config> variants_of(const Config& config) {
    std::vector<Config> variants;
    if (config.protocol <= Protocol::ptm) {
        for (const std::uint32_t bits : {cycle_accurate, context_ids, cycle_accurate | context_ids}) {
            variants.emplace_back(config).etmcr |= bits;
        }
    } else if (config.protocol == Protocol::etm4 && config.trcidr2 & one_or_four_vmid_bytes) {
        variants.emplace_back(config).trcidr2 ^= one_or_four_vmid_bytes;
    }
    return variants;
}

/// A reading by a variant that finds no fault in a source that `usual` misreads.
std::optional<SampleParse> find_better_config(Bytes sample, Framing framing, const SampleParse& usual) {
    const auto ids = std::views::iota(std::size_t{0}, source_limit);
    if (std::ranges::none_of(ids, [&](std::size_t id) { return usual.misreads(id); })) return std::nullopt;
    for (const Config& variant : variants_of(usual.config)) {
        SampleParse parse(sample, framing, variant);
        for (const std::size_t id : ids) {
            if (usual.misreads(id) && parse.packet_counts[id].faults() == 0) return parse;
        }
    }
    return std::nullopt;
}

Trial try_framing(Bytes sample, Framing framing, const std::vector<Config>& configs, bool may_vary) {
    std::array<std::int64_t, source_limit> best_score{};
    std::array<std::optional<Config>, source_limit> best_config;
    Config config_of_rest = configs[0];
    Statistics statistics;
    for (const Config& config : configs) {
        const SampleParse usual(sample, framing, config);
        const std::optional<SampleParse> better =
            may_vary ? find_better_config(sample, framing, usual) : std::nullopt;
        if (better && &config == configs.data()) config_of_rest = better->config;
        statistics = usual.statistics;
        for (std::size_t id = 0; id < source_limit; ++id) {
            // Cores are programmed alike, so one that shows nothing either way follows the others.
            const SampleParse& parse =
                better && better->packet_counts[id].faults() <= usual.packet_counts[id].faults() ? *better
                                                                                                 : usual;
            const Statistics::Counts& counts = parse.statistics.sources[id];
            const std::int64_t score =
                counts.bytes - counts.unsynchronised_bytes - parse.packet_counts[id].bad * bad_packet_cost;
            if (counts.packets == 0 || score <= best_score[id]) continue;
            best_score[id] = score;
            best_config[id] = parse.config;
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
        if (best_config[id]) trial.layout.sources.push_back({*best_config[id], id});
        has_strangers |= !best_config[id] && statistics.sources[id].bytes != 0;
    }
    trial.fit /= static_cast<double>(std::max(total, least_total));
    // ITM needs no synchronisation, and so would make messages of a source that is known not to be one.
    const bool takes_rest =
        framing != Framing::none && !(has_strangers && configs[0].protocol == Protocol::itm);
    if (takes_rest || trial.layout.sources.empty()) trial.layout.sources.push_back({config_of_rest});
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

bool expects_swo(const std::vector<Config>& configs) {
    return std::ranges::any_of(configs, [](const Config& config) {
        return config.protocol == Protocol::itm || config.profile == Profile::microcontroller;
    });
}

/// The likelier ones first.
std::vector<Framing> framings_to_try(Bytes sample, bool may_be_swo) {
    std::vector<Framing> framings = {Framing::none};
    if (has_port_sync(sample)) framings.insert(framings.end(), {Framing::tpiu, Framing::dstream});
    framings.push_back(may_be_swo ? Framing::swo : Framing::aligned);
    framings.push_back(may_be_swo ? Framing::aligned : Framing::swo);
    return framings;
}

}  // namespace

Layout probe(Input& input, std::optional<Framing> framing, const std::vector<Config>& configs,
             bool may_vary) {
    if (framing == Framing::none && configs.size() == 1 && (!may_vary || variants_of(configs[0]).empty())) {
        return {*framing, {{configs[0]}}};
    }
    const bool may_be_swo = expects_swo(configs);
    for (std::size_t size = first_sample;;) {
        bool more = false;
        const Bytes sample = input.peek(size, more);
        std::optional<Trial> best;
        for (const Framing candidate :
             framing ? std::vector{*framing} : framings_to_try(sample, may_be_swo)) {
            // Inferring boundaries is slow on what has none, and SWO synchronises often or never.
            Trial trial = try_framing(
                candidate == Framing::swo ? sample.first(std::min(sample.size(), 4 * first_sample)) : sample,
                candidate, configs, may_vary);
            // Free to slip, SWO framing finds a little more sense in the stale part of any buffer.
            const bool is_unlikely = candidate == Framing::swo && !may_be_swo && best && best->fit > 0;
            const double handicap = is_unlikely ? 0.1 : 0;
            if (!best || trial.fit - handicap > std::max(best->fit, 0.0) * 1.01) best = std::move(trial);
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

}  // namespace braid::capture
