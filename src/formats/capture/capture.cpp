#include "formats/capture/capture.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/capture/probe.hpp"
#include "formats/perf/header.hpp"
#include "formats/snapshot/ini.hpp"
#include "formats/snapshot/snapshot.hpp"

namespace braid::capture {
namespace {

using coresight::Config;
using coresight::Framing;
using coresight::Protocol;

/// Names the registers that probing changed from those in `configs`.
void warn_of_variants(const Buffer& buffer, const std::vector<Config>& configs, const Options& options) {
    std::set<std::string> changes;
    for (const coresight::Source& source : buffer.layout.sources) {
        const Config& used = source.config;
        const Config& usual = *std::ranges::find(configs, used.protocol, &Config::protocol);
        if (used.etmcr != usual.etmcr) changes.insert(fmt::format("ETMCR={:#x}", used.etmcr));
        if (used.trcidr2 != usual.trcidr2) changes.insert(fmt::format("TRCIDR2={:#x}", used.trcidr2));
    }
    if (changes.empty()) return;
    options.warn(buffer.input.name() + ": the default registers do not fit this trace, so it is read with " +
                 joined({changes.begin(), changes.end()}) + "; give --reg to choose");
}

/// A core sees its own dumps first, and then the other cores', since snapshots often give shared memory only
/// once.
std::vector<const snapshot::Dump*> dumps_seen_by(const std::string& core,
                                                 const std::vector<snapshot::Dump>& dumps) {
    // Equal dumps become the same one, so that cores with equal memory share it and its blocks.
    std::vector<bool> is_seen(dumps.size());
    std::vector<const snapshot::Dump*> seen;
    for (const bool own : {true, false}) {
        for (const snapshot::Dump& dump : dumps) {
            if (is_seen[dump.first_equal] || (dump.core == core) != own) continue;
            is_seen[dump.first_equal] = true;
            seen.push_back(&dumps[dump.first_equal]);
        }
    }
    return seen;
}

/// Whether a dump is a linked program whose code would not lie where it runs. A program that Linux has mapped
/// also begins with its header, but is a true dump.
bool is_linked_program(const snapshot::Dump& dump, Bytes bytes) {
    if (dump.offset != 0 || !symbols::ElfFile::has_magic(bytes)) return false;
    try {
        const symbols::ElfFile file(dump.path);
        if (file.type() != ET_EXEC || (file.machine() != EM_ARM && file.machine() != EM_AARCH64))
            return false;
        bool is_at_own_address = dump.address == 0;
        bool has_code = false;
        for (const symbols::Segment& segment : file.segments()) {
            is_at_own_address |= segment.address == dump.address;
            if (!segment.executable || segment.bytes.empty()) continue;
            if (dump.address + segment.file_offset == segment.address) return false;
            has_code = true;
        }
        return has_code && is_at_own_address;
    } catch (const Error&) {
        // Memory that only begins as such a file does.
        return false;
    }
}

/// Makes images of the dumps that are linked programs, and leaves those dumps empty.
void take_programs(std::vector<snapshot::Dump>& dumps, Images& images, const Options& options) {
    std::map<std::string, std::set<std::string>> cores_by_path;
    for (std::size_t index = 0; index < dumps.size(); ++index) {
        snapshot::Dump& dump = dumps[index];
        const bool is_program = dump.first_equal == index ? is_linked_program(dump, images.map(dump.path))
                                                          : dumps[dump.first_equal].length == 0U;
        if (!is_program) continue;
        cores_by_path[dump.path].insert(dump.core);
        dump.length = 0;
    }
    // Every core sees every image, and the programs of two cores may have the same addresses.
    const bool are_shared = std::ranges::all_of(
        cores_by_path, [&](const auto& each) { return each.second == cores_by_path.begin()->second; });
    for (const auto& [path, cores] : cores_by_path) {
        if (are_shared) {
            images.add(path, "", options.names_functions);
        } else {
            options.warn("the memory dump " + path +
                         " is an ELF file, and other cores have others; read one core at a time, with --id "
                         "and --image");
        }
    }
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

const coresight::Source* Buffer::find_source(std::size_t id) const {
    const coresight::Source* found = nullptr;
    for (const coresight::Source& source : layout.sources) {
        if (source.id == id || (!source.id && found == nullptr)) found = &source;
    }
    return found;
}

Capture::Capture(const Options& options) : has_code_(!options.images.empty()) {
    for (const std::string& image : options.images) {
        images_.add(image, options.sysroot, options.names_functions);
    }
    if (snapshot::names_snapshot(options.capture)) {
        open_snapshot(options);
    } else {
        open_bare(options);
    }
    for (Buffer& buffer : buffers_) {
        for (coresight::Source& source : buffer.layout.sources) {
            source.config.lists_idle_cycles = options.lists_idle_cycles;
        }
    }
}

void Capture::open_bare(const Options& options) {
    Buffer buffer = {"", Input({options.capture})};
    if (!options.buffer.empty())
        throw UsageError("--buffer chooses among a snapshot's buffers; this is a bare one");
    const std::vector<Config> configs = chosen_configs(options);
    const std::vector<std::uint8_t> ids = chosen_ids(options);
    buffer.layout = probe(buffer.input, chosen_framing(options), configs, options.registers.empty());
    if (perf::has_magic(as_text(buffer.input.peeked())))
        throw UsageError(buffer.input.name() +
                         " holds a perf.data, not a trace buffer; save it and give its path");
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
    warn_of_variants(buffer, configs, options);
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
    has_code_ |= !snapshot.dumps.empty();
    take_programs(snapshot.dumps, images_, options);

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
                             : "there is no buffer " + options.buffer + "; the buffers are " + joined(names));
    }
    std::ranges::for_each(std::span(refusals).subspan(buffers_.empty()), options.warn);
    if (buffers_.empty()) throw Error(refusals[0]);
}

}  // namespace braid::capture
