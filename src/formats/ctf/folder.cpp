#include <algorithm>

#include "base/error.hpp"
#include "base/file_limit.hpp"
#include "base/folder.hpp"
#include "base/mapped_file.hpp"
#include "formats/ctf/trace.hpp"

namespace braid::ctf {
namespace {

struct FoundTrace {
    Metadata metadata;
    TraceFiles files;
};

struct FolderSearch {
    formats::Context& context;
    formats::Opener open_other;
    std::vector<std::string> folders;
    std::vector<formats::Source> others;
    /// The file and its problem. Among several traces, one that cannot be read does not hide the others.
    std::vector<std::pair<std::string, std::string>> failures;

    void search(const std::string& folder) {
        const std::vector<FolderEntry> entries = list_folder(folder);
        const bool is_trace = std::ranges::any_of(
            entries, [](const FolderEntry& entry) { return entry.name == "metadata" && !entry.is_folder; });
        if (is_trace) folders.push_back(folder);
        for (const FolderEntry& entry : entries) {
            if (entry.is_folder && entry.is_link) continue;
            if (!is_trace && !entry.name.starts_with('.') && take_other(entry)) continue;
            try {
                if (entry.is_folder) search(entry.path);
            } catch (const Error& error) {
                context.warnings.note(error.what());
            }
        }
    }

    bool take_other(const FolderEntry& entry) {
        try {
            std::vector<formats::Source> found =
                open_other({.path = entry.path, .name = entry.path, .is_folder = entry.is_folder}, context);
            std::ranges::move(found, std::back_inserter(others));
            return !found.empty();
        } catch (const Error& error) {
            failures.emplace_back(entry.path, error.what());
            return true;
        }
    }
};

/// The chunks of a rotated session are one trace, and share its UUID. Metadata only grows, so the longest
/// describes them all.
void add_trace(FoundTrace trace, std::vector<FoundTrace>& traces) {
    const auto same = std::ranges::find_if(traces, [&](const FoundTrace& other) {
        return !other.metadata.uuid.empty() && other.metadata.uuid == trace.metadata.uuid &&
               other.metadata.variable("tracer_name").starts_with("lttng");
    });
    if (same == traces.end()) return traces.push_back(std::move(trace));
    if (trace.metadata.events.size() > same->metadata.events.size()) std::swap(trace, *same);
    TraceFiles& files = same->files;
    std::ranges::move(trace.files.streams, std::back_inserter(files.streams));
    files.owner = std::make_shared<std::array<std::shared_ptr<const void>, 2>>(
        std::array{files.owner, trace.files.owner});
}

}  // namespace

TraceFiles map_trace_folder(const std::string& folder, timeline::Warnings& warnings) {
    const auto mapped = std::make_shared<std::vector<MappedFile>>();
    const auto map = [&](const std::string& path) {
        return NamedBytes{path, mapped->emplace_back(path).bytes()};
    };
    TraceFiles files{.path = folder, .owner = mapped};
    const std::vector<FolderEntry> entries = list_folder(folder);
    check_file_limit(entries.size(), folder);
    // The streams come first, so that a trace still being written has no event that its metadata lacks.
    for (const FolderEntry& entry : entries) {
        if (entry.is_folder || entry.name == "metadata" || entry.name.starts_with('.')) continue;
        try {
            files.streams.push_back(map(entry.path));
        } catch (const Error& error) {
            warnings.damage(entry.path, 0, error.what() + std::string("; it is skipped"));
        }
    }
    files.metadata = map(join_path(folder, "metadata"));
    return files;
}

std::vector<formats::Source> open_traces(const formats::Input& input, formats::Context& context,
                                         formats::Opener open_other) {
    FolderSearch search{context, open_other};
    if (input.is_folder) {
        search.search(input.path);
    } else if (("/" + input.path).ends_with("/metadata") && looks_like_metadata(input.head)) {
        const std::string folder = input.path.substr(0, input.path.rfind('/') + 1);
        search.folders.push_back(folder.empty() ? "." : folder);
    }

    auto& failures = search.failures;
    std::vector<FoundTrace> traces;
    for (const std::string& folder : search.folders) {
        try {
            TraceFiles files = map_trace_folder(folder, context.warnings);
            Metadata metadata = read_metadata(files.metadata.name, files.metadata.bytes, context.warnings);
            add_trace({std::move(metadata), std::move(files)}, traces);
        } catch (const Error& error) {
            failures.emplace_back(join_path(folder, "metadata"), error.what());
        }
    }
    std::vector<formats::Source> sources;
    for (FoundTrace& found : traces) {
        const std::string folder = found.files.path;
        try {
            const Trace trace(std::move(found.metadata), std::move(found.files), context);
            std::ranges::move(trace.sources(), std::back_inserter(sources));
        } catch (const Error& error) {
            failures.emplace_back(join_path(folder, "metadata"), error.what());
        }
    }
    std::ranges::move(search.others, std::back_inserter(sources));
    if (sources.empty() && !failures.empty()) throw Error(failures.front().second);
    for (const auto& [file, problem] : failures) {
        context.warnings.damage(file, 0, "this trace is skipped: " + problem);
    }
    return sources;
}

}  // namespace braid::ctf
