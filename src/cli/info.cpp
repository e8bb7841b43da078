#include "base/output.hpp"
#include "base/progress.hpp"
#include "cli/commands.hpp"
#include "cli/trace_arguments.hpp"
#include "output/info/description.hpp"

namespace braid::cli {
namespace {

struct InfoArguments {
    TraceArguments traces{.options = {.symbols = false}};
    bool json = false;
};

int run_info(const InfoArguments& arguments) {
    const Progress progress("events", false);
    query::Traces traces = arguments.traces.open();
    write_standard_output(output::describe(traces, arguments.json));
    return arguments.traces.exit_status(traces);
}

}  // namespace

Action define_info(CLI::App& parser) {
    const auto arguments = std::make_shared<InfoArguments>();
    parser.add_flag("--json", arguments->json, "Print one JSON object");
    arguments->traces.define(parser);
    return [arguments] { return run_info(*arguments); };
}

}  // namespace braid::cli
