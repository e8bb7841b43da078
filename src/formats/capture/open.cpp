#include "formats/capture/open.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <ranges>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/text.hpp"
#include "execution/call_events.hpp"
#include "execution/etm_trace.hpp"
#include "formats/capture/capture.hpp"
#include "formats/capture/ticks.hpp"
#include "formats/perf/open.hpp"
#include "formats/snapshot/ini.hpp"
#include "recording/unfinished.hpp"

namespace braid::capture {
namespace {

struct HeldCapture {
    explicit HeldCapture(const Options& options) : capture(options) {}

    Capture capture;
    std::vector<std::uint8_t> streamed;
};

mode_t kind_of_file(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

bool is_snapshot(const formats::Input& input) {
    if (!input.is_folder) {
        return to_lower(input.path).ends_with(".ini") &&
               to_lower(input.head).find("snapshot") != std::string::npos;
    }
    return std::ranges::any_of(list_folder(input.path), [](const FolderEntry& entry) {
        return snapshot::same_name(entry.name, "snapshot.ini");
    });
}

void map_images(const Images& images, execution::CodeMap& code_map) {
    // Where they overlap, the first wins.
    for (const Images::Program& program : std::views::reverse(images.programs())) {
        const std::unique_ptr<char, decltype(&std::free)> path(
            realpath(program.file->path().c_str(), nullptr), std::free);
        if (!path) throw_errno("cannot open " + program.file->path());
        for (const symbols::Segment& segment : program.file->segments()) {
            const std::uint64_t start = segment.address + program.bias;
            if (!segment.executable) continue;
            code_map.history().map(0, timeline::no_id,
                                   {start, start + segment.bytes.size(), segment.file_offset,
                                    &code_map.binaries().get(path.get())});
        }
    }
}

}  // namespace

std::shared_ptr<execution::Trace> open_perf_data(const Options& options, formats::Context& context) {
    std::string path = options.capture;
    if (kind_of_file(path) == S_IFDIR) path = recording::data_folder(path);
    if (kind_of_file(path + "/etm.data") == S_IFREG) path = join_path(path, "etm.data");
    if (kind_of_file(path) != S_IFREG && kind_of_file(path + "/data") != S_IFREG) {
        if (kind_of_file(path + "/events") != S_IFDIR) return nullptr;
        throw Error(path + " has no etm.data; record with 'braid record --etm'");
    }
    const std::optional<formats::Source> source = perf::open_calls(path, context);
    if (!source) return nullptr;
    if (!options.protocols.empty() || !options.core.empty() || !options.framing.empty() ||
        !options.registers.empty() || !options.buffer.empty() || options.frequency != 0) {
        throw UsageError(
            "a perf.data describes its own trace, so --protocol, --core, --framing, --frequency, --reg and "
            "--buffer do not apply");
    }
    for (const std::string& image : options.images) {
        if (kind_of_file(image) == 0 && image.find('@') != image.npos)
            throw UsageError("--image " + image + ": a perf.data says where files lay, so give no address");
        if (!symbols::ElfFile::has_magic(MappedFile(image).bytes()))
            throw Error(image + " is not an ELF file");
    }
    if (!source->info.instructions)
        throw Error(path + " has no instruction trace that braid can decode; 'braid print' lists its events");
    return source->info.instructions;
}

std::shared_ptr<execution::Trace> open_capture(const Options& options, timeline::Warnings& warnings) {
    const auto held = std::make_shared<HeldCapture>(options);
    auto code_map =
        std::make_shared<execution::CodeMap>(options.capture, false, symbols::SearchOptions(), warnings);
    map_images(held->capture.images(), *code_map);
    if (held->capture.is_incomplete()) warnings.damage(options.capture, 0, "some of its trace is left out");

    execution::EtmCapture capture{.owner = held};
    if (const std::uint64_t frequency = options.frequency)
        capture.convert = [frequency](std::uint64_t ticks) { return time_of_ticks(ticks, frequency); };
    std::int32_t core_count = 0;
    for (Buffer& buffer : held->capture.buffers()) {
        execution::EtmSlice slice{.sink = capture.sinks.size()};
        execution::EtmSink& sink =
            capture.sinks.emplace_back(execution::EtmSink{buffer.name, buffer.layout.framing});
        for (const coresight::Source& source : buffer.layout.sources) {
            const std::size_t index = sink.units.size();
            const bool is_core = source.config.protocol <= coresight::Protocol::ete;
            std::string name = is_core && !buffer.core_names.empty() ? buffer.core_names[index] : "";
            if (name.empty())
                name = buffer.source_names.empty() ? name_of(source.config.protocol)
                                                   : buffer.source_names[index];
            sink.units.push_back({source, is_core ? core_count++ : timeline::no_id, name});
        }
        for (const Bytes file : buffer.input.files()) {
            slice.parts.push_back({file, slice.size(), true});
        }
        if (slice.parts.empty()) {
            buffer.input.read([&](Bytes bytes) {
                held->streamed.insert(held->streamed.end(), bytes.begin(), bytes.end());
            });
            slice.parts.push_back({held->streamed});
        }
        capture.slices.push_back(std::move(slice));
    }
    return std::make_shared<execution::EtmTrace>(std::move(code_map), std::move(capture));
}

std::vector<formats::Source> open_buffer(const formats::Input& input, formats::Context& context) {
    if (!context.options.calls)
        throw UsageError(input.name + " holds nothing but what --no-calls leaves out");
    Options options{.capture = input.path,
                    .sysroot = context.options.sysroot,
                    .images = context.options.images,
                    .warn = [&context](const std::string& message) { context.warnings.note(message); }};
    static_cast<Description&>(options) = context.options.capture;
    std::vector<formats::Source> sources(1);
    formats::SourceInfo& info = sources[0].info;
    info.path = input.name;
    info.format = is_snapshot(input) ? "CoreSight snapshot" : "CoreSight buffer";
    info.is_capture = true;
    info.instructions = open_capture(options, context.warnings);
    info.unit = info.instructions->unit();
    info.clock.description = name_of(info.unit);
    info.details.emplace_back("instruction_trace", execution::describe(*info.instructions));
    sources[0].events = execution::call_events(info.instructions, context.catalog);
    return sources;
}

std::vector<formats::Source> open_snapshot(const formats::Input& input, formats::Context& context) {
    return is_snapshot(input) ? open_buffer(input, context) : std::vector<formats::Source>();
}

}  // namespace braid::capture
