#include "formats/capture/choices.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace braid::capture {
namespace {

using coresight::Config;
using coresight::Framing;
using coresight::Protocol;

constexpr std::string_view framing_names[] = {"none", "aligned", "tpiu", "dstream", "swo"};

template <class Names>
std::string listed(const Names& names) {
    return joined({std::begin(names), std::end(names)});
}

}  // namespace

std::optional<Framing> chosen_framing(const Options& options) {
    if (options.framing.empty()) return std::nullopt;
    const auto* found = std::ranges::find(framing_names, to_lower(options.framing));
    if (found == std::end(framing_names))
        throw UsageError("--framing must be one of " + listed(framing_names));
    return static_cast<Framing>(found - framing_names);
}

void apply_registers(const Options& options, Config& config) {
    for (const std::string& text : options.registers) {
        const std::size_t equals = text.find('=');
        const auto value = equals == text.npos ? std::nullopt : to_number(text.substr(equals + 1));
        if (!value || *value > UINT32_MAX) {
            throw UsageError("--reg " + text + ": give a name and a 32-bit value, as in TRCCONFIGR=0xc1");
        }
        if (!config.set_register(text.substr(0, equals), static_cast<std::uint32_t>(*value))) {
            throw UsageError(
                "--reg " + text + ": decoding depends only on TRCCONFIGR, TRCIDR0, TRCIDR1, TRCIDR2, " +
                "TRCIDR8, TRCDEVARCH, ETMCR, ETMIDR, ETMCCER and ITMTCR; for a trace ID, use --id");
        }
    }
}

void check_registers_apply(const Options& options, const std::set<Protocol>& protocols) {
    for (const std::string& text : options.registers) {
        const std::string name = to_lower(text.substr(text.find_first_not_of("-_ ")));
        const auto [first, second] = name.starts_with("trcdevarch") ? std::pair(Protocol::ete, Protocol::ete)
                                     : name.starts_with('t')        ? std::pair(Protocol::etm4, Protocol::ete)
                                     : name.starts_with('e')        ? std::pair(Protocol::etm3, Protocol::ptm)
                                                                    : std::pair(Protocol::itm, Protocol::itm);
        if (protocols.empty() || protocols.contains(first) || protocols.contains(second)) continue;
        std::vector<std::string_view> used;
        used.reserve(protocols.size());
        for (const Protocol protocol : protocols) {
            used.push_back(name_of(protocol));
        }
        throw UsageError(fmt::format("--reg {}: that is a register of {}{}{}, but this trace is {}", text,
                                     name_of(first), first == second ? "" : " and ",
                                     first == second ? "" : name_of(second), listed(used)));
    }
}

std::vector<Config> chosen_configs(const Options& options) {
    const std::optional<Config> core = Config::for_core(options.core);
    if (!core && !options.core.empty()) {
        throw UsageError("unknown core '" + options.core + "'; give a similar one and --reg. The cores are " +
                         listed(Config::core_names()));
    }
    std::vector<Protocol> protocols;
    for (const std::string& name : options.protocols) {
        const std::optional<Protocol> protocol = coresight::find_protocol(name);
        if (!protocol)
            throw UsageError("unknown protocol '" + name + "'; use etm3, ptm, etm4, ete, stm or itm");
        protocols.push_back(*protocol);
    }
    if (protocols.empty()) {
        if (!core) {
            throw UsageError(
                (options.capture == "-" ? "standard input" : options.capture) +
                " is neither a perf.data file nor a snapshot folder, so say what made it: --protocol " +
                "etm3|ptm|etm4|ete|stm|itm, or --core as in --core cortex-a53");
        }
        protocols.push_back(core->protocol);
        if (core->profile == coresight::Profile::microcontroller) protocols.push_back(Protocol::itm);
    }
    std::vector<Config> configs;
    for (const Protocol protocol : protocols) {
        Config& config =
            configs.emplace_back(core && core->protocol == protocol ? *core : Config::for_protocol(protocol));
        if (core) config.profile = core->profile;
        config.starts_synchronised = true;
        apply_registers(options, config);
        config.check_supported();
    }
    check_registers_apply(options, {protocols.begin(), protocols.end()});
    return configs;
}

std::vector<std::uint8_t> chosen_ids(const Options& options) {
    std::vector<std::uint8_t> ids;
    for (const std::string& text : options.ids) {
        const auto id = to_number(text);
        if (!id || *id >= coresight::source_limit)
            throw UsageError("--id " + text + ": a trace ID is 0 to 0x7f");
        if (std::ranges::find(ids, *id) == ids.end()) ids.push_back(static_cast<std::uint8_t>(*id));
    }
    return ids;
}

std::string_view name_of(Framing framing) {
    return framing_names[static_cast<int>(framing)];
}

}  // namespace braid::capture
