#include "base/output.hpp"
#include "cli/commands.hpp"
#include "cli/trace_arguments.hpp"
#include "output/info/description.hpp"
#include "query/watched.hpp"

namespace braid::cli {
namespace {

struct InfoArguments {
    TraceArguments traces{.options = {.symbols = false}};
    bool json = false;
};

int run_info(const InfoArguments& arguments) {
    const Progress progress("events", false);
    query::Traces traces = arguments.traces.open();
    const formats::Context& context = traces.context();
    std::vector<output::DescribedSource> sources;
    for (auto& source : traces.take_streams()) {
        query::Watched stream(std::move(source));
        const std::size_t index = sources.size();
        sources.push_back(
            {traces.sources()[index], traces.alignments()[index], summarise(stream, context.catalog)});
    }
    throw_if_interrupted();
    write_standard_output(arguments.json
                              ? describe_as_json(sources, context.catalog, context.warnings.found_damage())
                              : describe_as_text(sources, context.catalog));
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
