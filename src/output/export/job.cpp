#include "output/export/job.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "output/export/formats.hpp"

namespace braid::output {
namespace {

query::Selection select(Job& job, query::Selection::Parts parts) {
    return {job.context, job.sources, std::move(job.streams), parts, job.filter, job.range};
}

template <void (*write)(query::Selection&, PendingOutput&), query::Selection::Parts parts>
void export_events(Job& job, PendingOutput& output) {
    query::Selection selection = select(job, parts);
    write(selection, output);
    timeline::Summary total;
    for (const query::Selection::Part& part : selection.parts()) {
        total.add({.events = part.count, .lost = part.lost});
    }
    if (total.events == 0) print_warning("no event is chosen, so the export is empty");
    query::warn_of_loss(total.lost);
}

/// Gives `use` each instruction trace, with the chosen range on its own clock. False if there is none.
bool for_each_flow(Job& job, const std::function<void(execution::Trace&, execution::Window)>& use) {
    const auto has_flow = [](const formats::SourceInfo& source) {
        return source.instructions && !source.instructions->pieces().empty();
    };
    if (std::ranges::none_of(job.sources, has_flow)) return false;
    std::optional<query::Selection> timed;
    if (job.range.is_bounded()) {
        timed.emplace(job.context, job.sources, std::move(job.streams), query::Selection::Parts::one,
                      job.filter, job.range);
    }
    for (std::size_t index = 0; index < job.sources.size(); ++index) {
        const formats::SourceInfo& source = job.sources[index];
        if (!source.instructions) continue;
        const timeline::ClockMap map = source.instruction_clock.then(job.alignments[index].map).inverse();
        execution::Window window;
        if (job.range.from) window.from = map(job.range.from->on_timeline(timed->start()));
        if (job.range.to) window.to = map(job.range.to->on_timeline(timed->start()));
        use(*source.instructions, window);
    }
    return true;
}

void keep_matching(std::vector<const execution::Profile::File*>& files, const std::string& glob) {
    const auto matches = [&](std::string_view name) {
        return name == glob || fnmatch(glob.c_str(), std::string(name).c_str(), 0) == 0;
    };
    std::string names;
    std::erase_if(files, [&](const execution::Profile::File* file) {
        names.append(names.empty() ? "" : ", ").append(file->module->short_name());
        return !matches(file->module->path()) && !matches(file->module->short_name());
    });
    if (files.empty()) throw Error("--binary " + glob + " matches none of the files that ran: " + names);
}

template <void (*write)(ProfiledFiles, PendingOutput&)>
void export_profile(Job& job, PendingOutput& output) {
    execution::Profile profile;
    if (!for_each_flow(
            job, [&](execution::Trace& trace, execution::Window window) { profile.add(trace, window); })) {
        throw Error(
            "this format needs instruction trace; "
            "record with 'braid record --etm' or 'perf record -e cs_etm//'");
    }
    std::vector<const execution::Profile::File*> files = profile.files();
    if (files.empty())
        throw Error("no instruction was found in a file that is at hand; see --sysroot and --image");
    if (!job.binary.empty()) keep_matching(files, job.binary);
    write(files, output);
}

void export_folded(Job& job, PendingOutput& output) {
    constexpr auto calls = FoldedStacks::Kind::calls;
    FoldedStacks stacks;
    // Bypassing the events is quicker, and finds the callers of whatever a window starts in.
    if (job.is_filtered || job.stacks.value_or(calls) != calls ||
        !for_each_flow(job, [&](execution::Trace& trace, execution::Window window) {
            stacks.add_calls(trace, window);
        })) {
        query::Selection selection = select(job, query::Selection::Parts::per_machine);
        stacks.add_events(selection, job.stacks);
    }
    stacks.write(output);
}

}  // namespace

std::span<const Format> formats() {
    using enum Format::Content;
    using enum PendingOutput::Kind;
    using enum query::Selection::Parts;
    static constexpr Format all[] = {
        {"perfetto", events, binary_file, export_events<write_perfetto, per_machine>},
        {"chrome", events, text_file, export_events<write_chrome, per_machine>},
        {"ctf", events, folder, export_events<write_ctf, one>},
        {"parquet", events, folder, export_events<write_parquet, per_source>},
        {"folded", stacks, text_file, export_folded},
        {"autofdo", profile, text_file, export_profile<write_autofdo>},
        {"lcov", profile, text_file, export_profile<write_lcov>},
    };
    return all;
}

}  // namespace braid::output
