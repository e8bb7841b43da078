#include <memory>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "cli/commands.hpp"
#include "record/options.hpp"

namespace braid::cli {
namespace {

/// LTTng's levels, from the most severe.
const std::vector<std::string> level_names = {
    "emerg",        "alert",      "crit",           "err",           "warning",
    "notice",       "info",       "debug_system",   "debug_program", "debug_process",
    "debug_module", "debug_unit", "debug_function", "debug_line",    "debug"};

std::uint32_t parse_level(const std::string& text) {
    std::string name = CLI::detail::to_lower(text);
    for (const std::string_view prefix : {"lttng_ust_tracepoint_loglevel_", "trace_"}) {
        if (name.starts_with(prefix)) name.erase(0, prefix.size());
    }
    for (std::uint32_t level = 0; level < level_names.size(); ++level) {
        if (name == level_names[level] || name == std::to_string(level)) return level;
    }
    throw UsageError("--loglevel: '" + text + "' is none of " + CLI::detail::join(level_names, ", "));
}

void add_globs(CLI::App& parser, const std::string& name, std::vector<std::string>& globs,
               const std::string& help) {
    parser.add_option(name, globs, help)->type_name("GLOB")->allow_extra_args(false);
}

/// An option whose text `parse` turns into `value`.
template <typename Value, typename Parse>
CLI::Option* add_parsed(CLI::App& parser, const std::string& name, Value& value, Parse parse,
                        const std::string& help) {
    const auto store = [&value, parse, name](const std::string& text) {
        try {
            value = static_cast<Value>(parse(text));
        } catch (const UsageError& error) {
            throw UsageError(std::string_view(error.what()).starts_with(name) ? error.what()
                                                                              : name + ": " + error.what());
        }
        if (value == Value{}) throw UsageError(name + " must be above zero");
    };
    return parser.add_option_function<std::string>(name, store, help);
}

}  // namespace

Action define_record(CLI::App& parser, record::FunctionFinder find_function) {
    const auto options = std::make_shared<record::Options>();
    options->find_function = find_function;
    parser.prefix_command();
    parser.footer("The command follows the options:\n  braid record -k 'sched:*' -- ./app --its-option");
    parser.add_option("-o,--output", options->output, "The folder to record to")
        ->type_name("DIR")
        ->capture_default_str();
    parser.add_flag("-f,--force", options->replace, "Replace an earlier recording there");
    add_globs(parser, "-e,--event", options->events, "Record only these of the program's events");
    add_globs(parser, "-k,--kernel", options->kernel_events, "Add these kernel tracepoints");
    parser
        .add_option_function<std::string>(
            "--loglevel", [options](const std::string& text) { options->highest_level = parse_level(text); },
            "Leave out LTTng-UST events that are less severe")
        ->type_name("LEVEL");
    parser.add_flag("--functions", options->functions,
                    "Record the calls of code built with -finstrument-functions");
    parser
        .add_option("--sample", options->sample_frequency,
                    "Sample call stacks this often per second of CPU time")
        ->type_name("HZ")
        ->check(CLI::Range(1, 1'000'000));
    parser.add_flag("--etm", options->etm,
                    "Record CoreSight instruction trace. --etm=OPTIONS takes, between commas:\n"
                    "function=NAME[@FILE], range=START-END[@FILE], binary=FILE, start=PLACE, stop=PLACE,\n"
                    "user, kernel, no-timestamps, cycles[=THRESHOLD], no-context-ids, return-stack,\n"
                    "branch-broadcast, sink=NAME, buffer=SIZE, flush=TIME, per-thread, bundle,\n"
                    "or perf's cs_etm/TERMS/u");
    parser.add_flag("-a,--all", options->whole_system, "Record kernel events for the whole system");
    parser.add_option("-p,--pid", options->attach_to, "Attach to a running process instead")
        ->type_name("N")
        ->check(CLI::Range(1, INT32_MAX).description(""));
    add_parsed(parser, "--duration", options->duration, parse_duration, "Stop recording after this long")
        ->type_name("TIME");
    add_parsed(parser, "--buffer-size", options->buffer_size, parse_size, "Shared memory for events (64M)")
        ->type_name("SIZE");
    parser.add_flag("--block", options->block, "When the buffer is full, wait rather than drop events");
    add_parsed(parser, "--max-size", options->max_size, parse_size, "Keep only this much of the latest data")
        ->type_name("SIZE");
    parser.add_flag("--snapshot", options->snapshot,
                    "Keep the latest data in memory, and save it on request or failure");
    parser
        .add_option(
            "--clock", options->clock,
            "auto, counter, clock_gettime,\n"
            "timer,device=PATH,offset=N,width=BITS,direction=up|down,frequency=HZ,scale=N,order=little|big\n"
            "or function,library=PATH,name=SYMBOL,frequency=HZ")
        ->type_name("CLOCK");

    return [options, &parser] {
        std::vector<std::string>& command = options->command = parser.remaining();
        if (!command.empty() && command.front().starts_with('-')) {
            throw UsageError("there is no option " + command.front() + "; see 'braid record --help'");
        }
        const auto marker = std::ranges::find(command, command_marker);
        if (marker != command.end() && marker != command.begin()) {
            throw UsageError("unexpected '" + command.front() +
                             "' before '--'; if it came from a glob, quote the glob");
        }
        if (marker != command.end()) command.erase(marker);
        // A flag without a value comes as this word.
        std::ranges::replace(options->etm, std::string("true"), std::string());
        return record::record(*options);
    };
}

}  // namespace braid::cli
