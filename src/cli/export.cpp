#include <strings.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.hpp"
#include "base/progress.hpp"
#include "cli/commands.hpp"
#include "cli/selection_arguments.hpp"
#include "export/formats.hpp"

namespace braid::cli {
namespace {

using exports::PendingOutput;
using exports::Selection;

struct ExportArguments {
    SelectionArguments selection;
    /// A format, and perhaps a time as in `print`.
    std::vector<std::string> to;
    std::string output;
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
};

std::string format_names() {
    std::string names;
    for (const ExportFormat& format : export_formats) {
        names.append(names.empty() ? "" : ", ").append(format.name);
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
    refuse_own_input(arguments);
    if (arguments.output == "-" && format.name == std::string_view("perfetto") && isatty(STDOUT_FILENO)) {
        throw UsageError("this format is binary, and standard output is a terminal; give -o a file");
    }
    const Progress progress("events", arguments.output == "-");
    PendingOutput output(arguments.output, format.kind);
    const int status = format.run(arguments, output);
    // Under --strict, damage is a failure, and a failure leaves nothing.
    if (status == 0) output.commit();
    return status;
}

}  // namespace

Action define_export(CLI::App& parser) {
    const auto arguments = std::make_shared<ExportArguments>();
    parser.add_option("--to", arguments->to, format_names())
        ->type_name("FORMAT")
        ->allow_extra_args(false)
        ->required();
    parser
        .add_option("-o,--output", arguments->output,
                    "A file, - for standard output, or for ctf and parquet a folder")
        ->type_name("OUT")
        ->required();
    arguments->selection.define(parser, "--until");
    parser.footer(
        "Examples:\n"
        "  braid export trace --to perfetto -o trace.pftrace\n"
        "  braid export trace perf.data --from 1s --until 2s --to ctf -o slice\n"
        "  braid export fleet/* --to parquet -o dataset");
    return [arguments] { return run_export(*arguments); };
}

}  // namespace braid::cli
