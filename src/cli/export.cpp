#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "cli/commands.hpp"
#include "cli/selection_arguments.hpp"
#include "export/formats.hpp"
#include "export/profiles.hpp"

namespace braid::cli {
namespace {

using exports::PendingOutput;
using exports::Selection;

struct ExportArguments {
    SelectionArguments selection;
    /// A format, and perhaps a time as in `print`.
    std::vector<std::string> to;
    std::string output;
    std::string binary;
    std::string stacks;
};

template <void (*write)(Selection&, PendingOutput&), Selection::Parts parts>
int export_events(const ExportArguments& arguments, PendingOutput& output) {
    return arguments.selection.use(parts, [&](Selection& selection) {
        write(selection, output);
        timeline::Summary total;
        for (const Selection::Part& part : selection.parts()) {
            total.add({.events = part.count, .lost = part.lost});
        }
        const timeline::LossCount& lost = total.lost;
        if (total.events == 0) print_warning("no event is chosen, so the export is empty");
        if (lost.events != 0 || lost.uncounted_gaps != 0) {
            print_warning("events lost while recording: " + lost.text() +
                          "; the braid:lost events show where");
        }
    });
}

/// Gives `use` each instruction trace, with the chosen range on its own clock. False if there is none.
bool for_each_flow(const SelectionArguments& chosen, timeline::Traces& traces,
                   const std::function<void(flow::Trace&, flow::Window)>& use) {
    const std::vector<timeline::SourceInfo>& sources = traces.sources();
    const auto has_flow = [](const timeline::SourceInfo& source) {
        return source.instructions && !source.instructions->pieces().empty();
    };
    if (std::ranges::none_of(sources, has_flow)) return false;
    timeline::Filter everything({});
    std::optional<Selection> timed;
    if (chosen.from || chosen.to) {
        timed.emplace(traces.context(), sources, traces.take_streams(), Selection::Parts::one, everything,
                      chosen.from, chosen.to);
    }
    for (std::size_t index = 0; index < sources.size(); ++index) {
        if (!sources[index].instructions) continue;
        const timeline::ClockMap map =
            sources[index].instruction_clock.then(traces.alignments()[index].map).inverse();
        flow::Window window;
        if (timed && chosen.from) window.from = map(chosen.from->on_timeline(timed->start()));
        if (timed && chosen.to) window.to = map(chosen.to->on_timeline(timed->start()));
        use(*sources[index].instructions, window);
    }
    return true;
}

bool has_filter(const SelectionArguments& chosen) {
    return !chosen.filter.names.empty() || chosen.filter.where;
}

template <void (*write)(exports::ProfiledFiles, PendingOutput&)>
int export_profile(const ExportArguments& arguments, PendingOutput& output) {
    if (has_filter(arguments.selection))
        throw UsageError("-e and --where choose events; this format takes --binary, --from and --until");
    timeline::Traces traces = arguments.selection.traces.open();
    flow::Profile profile;
    if (!for_each_flow(arguments.selection, traces,
                       [&](flow::Trace& trace, flow::Window window) { profile.add(trace, window); }))
        throw Error(
            "this format needs instruction trace; record with 'braid record --etm' or 'perf record -e "
            "cs_etm//'");
    std::vector<const flow::Profile::File*> files = profile.files();
    if (files.empty())
        throw Error("no instruction was found in a file that is at hand; see --sysroot and --image");
    std::string names;
    std::erase_if(files, [&](const flow::Profile::File* file) {
        names.append(names.empty() ? "" : ", ").append(file->module->short_name());
        return !arguments.binary.empty() &&
               std::ranges::none_of(
                   std::array{file->module->path(), file->module->short_name()}, [&](std::string_view name) {
                       return name == arguments.binary ||
                              fnmatch(arguments.binary.c_str(), std::string(name).c_str(), 0) == 0;
                   });
    });
    if (files.empty())
        throw Error("--binary " + arguments.binary + " matches none of the files that ran: " + names);
    write(files, output);
    return arguments.selection.traces.exit_status(traces);
}

int export_folded(const ExportArguments& arguments, PendingOutput& output) {
    using enum exports::FoldedStacks::Kind;
    std::optional<exports::FoldedStacks::Kind> kind;
    if (!arguments.stacks.empty())
        kind = arguments.stacks == "calls" ? calls : arguments.stacks == "samples" ? samples : spans;
    SelectionArguments chosen = arguments.selection;
    chosen.traces.options.calls &= kind.value_or(calls) == calls;
    timeline::Filter filter(chosen.filter);
    timeline::Traces traces = chosen.traces.open();
    exports::FoldedStacks stacks;
    // Bypassing the events is quicker, and finds the callers of whatever a window starts in.
    if (has_filter(chosen) || kind.value_or(calls) != calls ||
        !for_each_flow(chosen, traces,
                       [&](flow::Trace& trace, flow::Window window) { stacks.add_calls(trace, window); })) {
        SelectionArguments::check(filter, traces);
        Selection selection(traces.context(), traces.sources(), traces.take_streams(),
                            Selection::Parts::per_machine, filter, chosen.from, chosen.to);
        stacks.add_events(selection, kind);
    }
    stacks.write(output);
    return chosen.traces.exit_status(traces);
}

struct ExportFormat {
    const char* name;
    PendingOutput::Kind kind;
    /// Returns the exit status.
    int (*run)(const ExportArguments& arguments, PendingOutput& output);
};

constexpr ExportFormat export_formats[] = {
    {"perfetto", PendingOutput::Kind::file,
     export_events<exports::write_perfetto, Selection::Parts::per_machine>},
    {"chrome", PendingOutput::Kind::file,
     export_events<exports::write_chrome, Selection::Parts::per_machine>},
    {"ctf", PendingOutput::Kind::folder, export_events<exports::write_ctf, Selection::Parts::one>},
    {"parquet", PendingOutput::Kind::folder,
     export_events<exports::write_parquet, Selection::Parts::per_source>},
    {"folded", PendingOutput::Kind::file, export_folded},
    {"autofdo", PendingOutput::Kind::file, export_profile<exports::write_autofdo>},
    {"lcov", PendingOutput::Kind::file, export_profile<exports::write_lcov>},
};

std::string format_names(const char* separator = ", ") {
    std::string names;
    for (const ExportFormat& format : export_formats) {
        names.append(names.empty() ? "" : separator).append(format.name);
    }
    return names;
}

const ExportFormat& choose_format(ExportArguments& arguments) {
    const ExportFormat* chosen = nullptr;
    for (const std::string& word : arguments.to) {
        if (word.find_first_of("@.0123456789") == 0) {
            if (arguments.selection.to) throw UsageError("the end of the range is given twice");
            arguments.selection.to.emplace(word);
            continue;
        }
        if (chosen) throw UsageError("--to names two formats; export to one at a time");
        chosen = std::ranges::find_if(export_formats, [&](const ExportFormat& format) {
            return strcasecmp(format.name, word.c_str()) == 0;
        });
        if (chosen == std::end(export_formats)) {
            throw UsageError("'" + word + "' is not one of the formats: " + format_names() +
                             "; 'braid print --format' writes csv and jsonl");
        }
    }
    if (!chosen) throw UsageError("--to must name a format: " + format_names());
    return *chosen;
}

void refuse_own_input(const ExportArguments& arguments) {
    std::error_code missing;
    const auto output = std::filesystem::canonical(arguments.output, missing);
    if (missing || !std::filesystem::is_regular_file(output)) return;
    for (const std::string& path : arguments.selection.traces.paths) {
        const std::string input = std::filesystem::canonical(path, missing).string();
        if (!missing && (output.string() + "/").starts_with(input + "/")) {
            throw UsageError("-o would replace " + arguments.output + ", which belongs to the trace " + path);
        }
    }
}

int run_export(ExportArguments& arguments) {
    const ExportFormat& format = choose_format(arguments);
    const std::string_view name = format.name;
    if (!arguments.binary.empty() && name != "autofdo" && name != "lcov")
        throw UsageError("--binary is for autofdo and lcov");
    if (!arguments.stacks.empty() && name != "folded") throw UsageError("--stacks is for folded");
    refuse_own_input(arguments);
    if (arguments.output == "-" && format.name == std::string_view("perfetto") && isatty(STDOUT_FILENO)) {
        throw UsageError("this format is binary, and standard output is a terminal; give -o a file");
    }
    const Progress progress("events", arguments.output == "-");
    PendingOutput output(arguments.output, format.kind);
    const int status = format.run(arguments, output);
    if (status != 0) throw Error("a trace is damaged, so with --strict the export fails");
    output.commit();
    return 0;
}

}  // namespace

Action define_export(CLI::App& parser) {
    const auto arguments = std::make_shared<ExportArguments>();
    add_list(parser, "--to", arguments->to, format_names("|"),
             "Write this format; a second --to with a TIME means --until")
        ->required();
    parser
        .add_option("-o,--output", arguments->output,
                    "Write to this file, or - for standard output; to a folder for ctf and parquet")
        ->type_name("PATH")
        ->required();
    parser
        .add_option("--binary", arguments->binary,
                    "For autofdo and lcov, use only the files whose name or path matches")
        ->type_name("GLOB");
    add_choice(parser, "--stacks", arguments->stacks, {"calls", "samples", "spans"},
               "For folded, take stacks from these (default: the first that the traces have)");
    arguments->selection.define(parser, "--until");
    parser.footer(
        "Examples:\n"
        "  braid export trace --to perfetto -o trace.pftrace\n"
        "  braid export trace perf.data --from 1s --until 2s --to ctf -o slice\n"
        "  braid export fleet/* --to parquet -o dataset");
    return [arguments] { return run_export(*arguments); };
}

}  // namespace braid::cli
