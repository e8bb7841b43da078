#include "export/print.hpp"

#include <unistd.h>

#include "api/following.hpp"
#include "base/error.hpp"
#include "base/output.hpp"
#include "cli/commands.hpp"
#include "cli/trace_arguments.hpp"
#include "export/watched.hpp"
#include "timeline/merge.hpp"

namespace braid::cli {
namespace {

struct PrintArguments {
    TraceArguments traces;
    std::string format = "text";
    timeline::FilterOptions filter;
    exports::PrintOptions options;
    bool follow = false;
};

void print_events(std::unique_ptr<timeline::Stream> stream, timeline::Filter& filter,
                  const timeline::Catalog& catalog, const exports::PrintOptions& options) {
    timeline::Reader reader(std::move(stream));
    const timeline::LossCount lost = exports::print(reader, filter, catalog, options, write_standard_output);
    if (lost.events != 0 || lost.uncounted_gaps != 0) {
        print_warning("events lost while recording: " + lost.text() + "; the braid:lost lines show where");
    }
}

/// The filter is not checked against the catalog, since its events may not have happened yet.
int follow(PrintArguments& arguments, timeline::Filter& filter) {
    const TraceArguments& traces = arguments.traces;
    if (traces.paths.size() != 1 || traces.paths.front() == "-" || !traces.offsets.empty()) {
        throw UsageError("--follow takes one recording, and no --offset");
    }
    auto stream = std::make_unique<timeline::Following>(traces.paths.front(), traces.options, print_warning);
    timeline::Following& following = *stream;
    bool damaged = false;
    arguments.options.wait_for_more = [&](timeline::Time until) {
        damaged = following.found_damage();
        return following.advance(until);
    };
    print_events(std::move(stream), filter, following.catalog(), arguments.options);
    return traces.strict && damaged;
}

int run_print(PrintArguments& arguments) {
    using enum exports::LineFormat;
    arguments.options.format = arguments.format == "text" ? text : arguments.format == "jsonl" ? jsonl : csv;
    arguments.options.colour = wants_colour(STDOUT_FILENO);
    arguments.filter.hide_bookkeeping = arguments.options.format == text;
    timeline::Filter filter(arguments.filter);
    if (arguments.follow) return follow(arguments, filter);

    const Progress progress("events", true);
    timeline::Traces traces = arguments.traces.open();
    const timeline::Catalog& catalog = traces.context().catalog;
    for (const std::string& glob : filter.check(catalog)) {
        print_warning("no event matches '" + glob + "'; 'braid info' lists the events");
    }
    print_events(std::make_unique<exports::Watched>(timeline::merge(traces.take_streams())), filter, catalog,
                 arguments.options);
    return arguments.traces.exit_status(traces);
}

}  // namespace

Action define_print(CLI::App& parser) {
    const auto arguments = std::make_shared<PrintArguments>();
    const auto add_text = [&](const char* name, const char* type, const char* help, auto& target) {
        parser
            .add_option_function<std::string>(
                name, [&target](const std::string& text) { target.emplace(text); }, help)
            ->type_name(type);
    };
    parser.add_option("--format", arguments->format, "Text for people, or lines for programs")
        ->transform(CLI::IsMember({"text", "jsonl", "csv"}, CLI::ignore_case));
    parser
        .add_option("-e,--event", arguments->filter.names, "Only events whose names match; may be repeated")
        ->type_name("GLOB")
        ->allow_extra_args(false);
    add_text("--where", "EXPR", "Only events that pass, such as 'id > 3 && item == \"tea\"' or '$tid == 42'",
             arguments->filter.where);
    add_text("--from", "TIME", "Start here: 1.5s after the first event, or @NANOSECONDS",
             arguments->options.from);
    add_text("--to", "TIME", "End here", arguments->options.to);
    parser
        .add_option("--sysroot", arguments->traces.options.sysroot, "Where the traced machine's binaries are")
        ->type_name("DIR")
        ->check(CLI::ExistingDirectory.description(""));
    parser.add_flag("-f,--follow", arguments->follow, "Keep printing a recording as it grows, until it ends");
    arguments->traces.define(parser);
    return [arguments] { return run_print(*arguments); };
}

}  // namespace braid::cli
