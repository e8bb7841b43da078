#include "export/report/report.hpp"

#include <unistd.h>

#include "base/output.hpp"
#include "base/progress.hpp"
#include "cli/commands.hpp"
#include "cli/selection_arguments.hpp"

namespace braid::cli {

Action define_report(CLI::App& parser) {
    const auto chosen = std::make_shared<SelectionArguments>();
    const auto options = std::make_shared<exports::ReportOptions>();
    parser.add_flag("--json", options->json, "Write one JSON object, with every row");
    parser.add_option("--top", options->rows, "Rows in each table (default: 10)")
        ->type_name("N")
        ->check(CLI::Range(1, 1'000'000).description(""));
    parser.add_option("--slowest", options->slowest, "Instances to explain (default: 3)")
        ->type_name("N")
        ->check(CLI::Range(0, 100).description(""));
    chosen->define(parser, "--to,--until");
    return [=] {
        options->colour = wants_colour(STDOUT_FILENO);
        chosen->on_warning = [options](const std::string& message) {
            print_warning(message);
            options->warnings.push_back(message);
        };
        std::string report;
        int status = 0;
        {
            const Progress progress("events", false);
            status = chosen->use(exports::Selection::Parts::per_machine, [&](exports::Selection& selection) {
                report = make_report(selection, *options);
            });
        }
        write_standard_output(report);
        return status;
    };
}

}  // namespace braid::cli
