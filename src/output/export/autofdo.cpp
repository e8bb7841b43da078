#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/terminal.hpp"
#include "output/export/profiles.hpp"

namespace braid::output {
namespace {

/// From a link-time address to what the text has for it. A file that is missing or is a kernel module has no
/// segments, and its addresses count from its start already.
using Placement = std::uint64_t (*)(std::span<const symbols::Segment> segments, std::uint64_t address);

/// AutoFDO's SymbolMap::get_static_vaddr undoes this.
std::uint64_t file_offset(std::span<const symbols::Segment> segments, std::uint64_t address) {
    const auto segment = std::ranges::find_if(segments, [&](const symbols::Segment& each) {
        return each.executable && address - each.address < each.memory_size;
    });
    return segment == segments.end() ? address : address - segment->address + segment->file_offset;
}

/// Version 0.19 adds the first segment's address, whichever segment holds the code.
std::uint64_t distance_from_first(std::span<const symbols::Segment> segments, std::uint64_t address) {
    return segments.empty() ? address : address - segments.front().address;
}

std::span<const symbols::Segment> segments_of(const execution::Profile::File& file) {
    return file.module->file() ? file.module->file()->segments() : std::span<const symbols::Segment>();
}

void write_counts(ProfiledFiles files, Placement place, PendingOutput& output) {
    if (files.size() > 1) {
        print_warning(
            fmt::format("{} files ran, and AutoFDO reads only the first, {}; choose another with --binary",
                        files.size(), files.front()->module->path()));
    }
    for (const execution::Profile::File* file : files) {
        const std::span<const symbols::Segment> segments = segments_of(*file);
        std::string text;
        const auto add_section = [&](const execution::PairCounts& counts, const char* link) {
            text += fmt::format("{}\n", counts.size());
            for (const auto& [pair, count] : counts) {
                text += fmt::format("{:x}{}{:x}:{}\n", place(segments, pair.first), link,
                                    place(segments, pair.second), count);
            }
        };
        add_section(file->runs.ranges(), "-");
        // Single addresses are for samples without branch stacks.
        text += "0\n";
        add_section(file->runs.branches(), "->");
        if (const std::string id = file->module->build_id(); !id.empty())
            text += "// build_id: 0x" + id + "\n";
        output.write(text + "// " + terminal_text(file->module->path()) + "\n\n");
    }
}

}  // namespace

void write_autofdo(ProfiledFiles files, PendingOutput& output) {
    write_counts(files, file_offset, output);
    const std::span<const symbols::Segment> segments = segments_of(*files.front());
    if (std::ranges::any_of(segments, [&](const symbols::Segment& segment) {
            return segment.executable &&
                   distance_from_first(segments, segment.address) != segment.file_offset;
        })) {
        print_warning(
            fmt::format("AutoFDO 0.19, which Debian 12 has, misreads the file offsets of {}, as it does for "
                        "most that lld "
                        "links; for that version, use --to autofdo-0.19",
                        files.front()->module->path()));
    }
}

void write_autofdo_0_19(ProfiledFiles files, PendingOutput& output) {
    std::vector<const execution::Profile::File*> found;
    std::ranges::copy_if(files, std::back_inserter(found), [](auto* file) { return file->module->file(); });
    if (!files.front()->module->file()) {
        throw Error(
            fmt::format("this format needs the segments of {}; give it with --sysroot DIR or --image FILE, "
                        "or choose another with --binary",
                        files.front()->module->path()));
    }
    write_counts(found, distance_from_first, output);
}

}  // namespace braid::output
