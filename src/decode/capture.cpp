#include "decode/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "decode/probe.hpp"
#include "formats/snapshot/ini.hpp"
#include "formats/snapshot/snapshot.hpp"

namespace braid::decode {
namespace {

using coresight::Config;
using coresight::Framing;
using coresight::Protocol;

constexpr std::string_view framing_names[] = {"none", "aligned", "tpiu", "dstream", "swo"};

template <class Names>
std::string listed(const Names& names) {
    std::string text;
    for (const auto& name : names) {
        text += (text.empty() ? "" : ", ") + std::string(name);
    }
    return text;
}

std::optional<Framing> chosen_framing(const Options& options) {
    if (options.framing.empty()) return std::nullopt;
    const auto* found = std::ranges::find(framing_names, snapshot::lower_case(options.framing));
    if (found == std::end(framing_names))
        throw UsageError("--framing must be one of " + listed(framing_names));
    return static_cast<Framing>(found - framing_names);
}

void apply_registers(const Options& options, Config& config) {
    for (const std::string& text : options.registers) {
        const std::size_t equals = text.find('=');
        const auto value =
            equals == text.npos ? std::nullopt : snapshot::parse_number(text.substr(equals + 1));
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

/// A register that no source has would otherwise change nothing, and say nothing.
void check_registers_apply(const Options& options, const std::set<Protocol>& protocols) {
    for (const std::string& text : options.registers) {
        const std::string name = snapshot::lower_case(text.substr(text.find_first_not_of("-_ ")));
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

/// The protocols that a bare capture may hold.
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
                options.capture +
                " is neither a perf.data nor a snapshot folder, so say what made it: --protocol " +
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

/// Names the registers that probing changed from those in `configs`.
void warn_of_variants(const Buffer& buffer, const std::vector<Config>& configs) {
    std::set<std::string> changes;
    for (const coresight::Source& source : buffer.layout.sources) {
        const Config& used = source.config;
        const Config& usual = *std::ranges::find(configs, used.protocol, &Config::protocol);
        if (used.etmcr != usual.etmcr) changes.insert(fmt::format("ETMCR={:#x}", used.etmcr));
        if (used.trcidr2 != usual.trcidr2) changes.insert(fmt::format("TRCIDR2={:#x}", used.trcidr2));
    }
    if (changes.empty()) return;
    print_warning(buffer.input.name() + ": the default registers do not fit this trace, so it is read with " +
                  listed(changes) + "; give --reg to choose");
}

/// A core sees its own dumps first, and then the other cores', since snapshots often give shared memory only
/// once.
std::vector<const snapshot::Dump*> dumps_seen_by(const std::string& core,
                                                 const std::vector<snapshot::Dump>& dumps) {
    std::vector<const snapshot::Dump*> seen;
    for (const bool own : {true, false}) {
        for (const snapshot::Dump& dump : dumps) {
            if ((dump.core == core) != own) continue;
            // Equal dumps become the same one, so that cores with equal memory share it and its blocks.
            const snapshot::Dump* first = &*std::ranges::find_if(dumps, [&](const snapshot::Dump& other) {
                return other.address == dump.address && other.path == dump.path &&
                       other.offset == dump.offset && other.length == dump.length &&
                       other.spaces == dump.spaces;
            });
            if (std::ranges::find(seen, first) == seen.end()) seen.push_back(first);
        }
    }
    return seen;
}

/// Why `source` cannot join `buffer`; empty if it can.
std::string objection_to(const snapshot::Source& source, const Buffer& buffer) {
    try {
        source.config.check_supported();
    } catch (const Error& error) {
        return error.what();
    }
    const std::vector<coresight::Source>& others = buffer.layout.sources;
    if (buffer.layout.framing == Framing::none && !others.empty())
        return "a buffer without frames has only one source";
    const bool clashes = std::ranges::any_of(others, [&](auto& other) { return other.id == source.id; });
    return clashes ? "another source has the same trace ID" : "";
}

}  // namespace

std::vector<std::uint8_t> chosen_ids(const Options& options) {
    std::vector<std::uint8_t> ids;
    for (const std::string& text : options.ids) {
        const auto id = snapshot::parse_number(text);
        if (!id || *id >= coresight::source_limit)
            throw UsageError("--id " + text + ": a trace ID is 0 to 0x7f");
        if (std::ranges::find(ids, *id) == ids.end()) ids.push_back(static_cast<std::uint8_t>(*id));
    }
    return ids;
}

std::string_view name_of(Framing framing) {
    return framing_names[static_cast<int>(framing)];
}

const coresight::Source* Buffer::find_source(std::size_t id) const {
    const coresight::Source* found = nullptr;
    for (const coresight::Source& source : layout.sources) {
        if (source.id == id || (!source.id && found == nullptr)) found = &source;
    }
    return found;
}

Capture::Capture(const Options& options) {
    const bool names_functions =
        options.format == Format::text || options.format == Format::jsonl || options.calls;
    for (const std::string& image : options.images) {
        images_.add(image, options.sysroot, names_functions);
    }
    if (snapshot::names_snapshot(options.capture)) {
        open_snapshot(options);
    } else {
        open_bare(options);
    }
}

void Capture::open_bare(const Options& options) {
    Buffer buffer = {"", Input({options.capture})};
    if (!options.buffer.empty())
        throw UsageError("--buffer chooses among a snapshot's buffers; this is a bare one");
    const std::vector<Config> configs = chosen_configs(options);
    const std::vector<std::uint8_t> ids = chosen_ids(options);
    buffer.layout = probe(buffer.input, chosen_framing(options), configs, options.registers.empty());
    if (!ids.empty()) {
        std::vector<coresight::Source> chosen;
        for (const std::uint8_t id : ids) {
            const coresight::Source* found =
                buffer.find_source(buffer.layout.framing == Framing::none ? 0 : id);
            chosen.push_back({found != nullptr ? found->config : configs[0], id});
        }
        buffer.layout.sources = chosen;
        buffer.is_filtered = true;
    }
    warn_of_variants(buffer, configs);
    images_.load_into(memories_.emplace_back());
    for (coresight::Source& source : buffer.layout.sources) {
        source.memory = &memories_.back();
    }
    buffers_.push_back(std::move(buffer));
}

void Capture::open_snapshot(const Options& options) {
    if (!options.protocols.empty() || !options.core.empty()) {
        throw UsageError("a snapshot names its own protocols and cores; to change a register, use --reg");
    }
    const std::vector<std::uint8_t> ids = chosen_ids(options);
    snapshot::Snapshot snapshot = snapshot::read_snapshot(options.capture);
    std::ranges::for_each(snapshot.warnings, options.warn);

    std::map<std::vector<const snapshot::Dump*>, const coresight::Memory*> memories;
    const auto memory_of = [&](const std::string& core) {
        const auto [entry, is_new] = memories.try_emplace(dumps_seen_by(core, snapshot.dumps));
        if (!is_new) return entry->second;
        coresight::Memory& memory = memories_.emplace_back();
        images_.load_into(memory);
        for (const snapshot::Dump* dump : entry->first) {
            Bytes bytes = images_.map(dump->path);
            bytes = bytes.subspan(std::min<std::uint64_t>(dump->offset, bytes.size()));
            bytes = bytes.first(std::min<std::uint64_t>(dump->length.value_or(UINT64_MAX), bytes.size()));
            memory.add(dump->address, bytes, {.spaces = dump->spaces});
        }
        return entry->second = &memory;
    };

    std::vector<std::string> names;
    std::vector<std::string> refusals;
    std::set<Protocol> protocols;
    for (snapshot::Buffer& described : snapshot.buffers) {
        names.push_back(described.name);
        if (!options.buffer.empty() && !snapshot::same_name(options.buffer, described.name)) continue;
        const std::optional<Framing> framing =
            options.framing.empty() ? described.framing : chosen_framing(options);
        std::optional<Buffer> buffer;
        try {
            if (!framing)
                throw Error("its format is not coresight, source_data or dstream_coresight; give --framing");
            if (described.sources.empty()) throw Error("no source feeds it; see [source_buffers]");
            buffer = {described.name, Input(described.paths), {*framing}, {}, !ids.empty()};
        } catch (const Error& error) {
            refusals.push_back("cannot decode buffer " + described.name + ": " + error.what());
            continue;
        }
        for (snapshot::Source& source : described.sources) {
            if (!ids.empty() && source.id && std::ranges::find(ids, *source.id) == ids.end()) continue;
            apply_registers(options, source.config);
            protocols.insert(source.config.protocol);
            if (const std::string objection = objection_to(source, *buffer); !objection.empty()) {
                refusals.push_back("cannot decode source " + source.name + ": " + objection);
                continue;
            }
            buffer->layout.sources.push_back({source.config, source.id, memory_of(source.core)});
            buffer->source_names.push_back(source.name);
            buffer->core_names.push_back(source.core);
        }
        if (!buffer->layout.sources.empty()) buffers_.push_back(std::move(*buffer));
    }

    check_registers_apply(options, protocols);
    is_incomplete_ = !refusals.empty();
    if (buffers_.empty() && refusals.empty()) {
        const bool has_buffer =
            options.buffer.empty() || std::ranges::any_of(names, [&](const std::string& name) {
                return snapshot::same_name(name, options.buffer);
            });
        throw UsageError(has_buffer
                             ? "no source has that trace ID; --format summary lists them"
                             : "there is no buffer " + options.buffer + "; the buffers are " + listed(names));
    }
    std::ranges::for_each(std::span(refusals).subspan(buffers_.empty()), options.warn);
    if (buffers_.empty()) throw Error(refusals[0]);
}

}  // namespace braid::decode
