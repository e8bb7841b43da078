#include <memory>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "board/command.hpp"
#include "cli/commands.hpp"

namespace braid::cli {

Action define_etm(CLI::App& parser) {
    const auto command = std::make_shared<board::Command>();
    add_choice(parser, "ACTION", command->verb, {"start", "stop", "dump", "status"},
               "start, stop, dump or status")
        ->required();
    parser.add_option("BOARD", command->board_file, "The file that lists the board's components")->required();
    parser.add_option("TERM", command->trace_options,
                      "What start traces: user, kernel, range=START-END, start=ADDRESS, stop=ADDRESS, "
                      "no-timestamps, cycles[=THRESHOLD], no-context-ids, return-stack, branch-broadcast");
    parser
        .add_option_function<std::string>(
            "--timeout",
            [command](const std::string& text) {
                command->timeout = parse_duration(text);
                if (command->timeout <= 0) throw UsageError("--timeout must be above zero");
            },
            "Wait this long for each step of the hardware (default: 1s)")
        ->type_name("DURATION");
    parser.add_flag("-n,--dry-run", command->dry_run, "Print every register access, and make none");
    parser.add_flag("-v,--verbose", command->verbose, "Print every register access as it is made");
    const std::vector<const CLI::Option*> for_dump = {
        parser
            .add_option("-o,--output", command->output,
                        "Dump to this snapshot folder (default: " + command->output + ")")
            ->type_name("DIR"),
        add_list(parser, "--image", command->images, "FILE[@ADDRESS]", "Put this code in the snapshot"),
        add_process(parser, command->process, "Put this running process's code in the snapshot")};

    return [command, for_dump] {
        if (command->verb != "start" && !command->trace_options.empty())
            throw UsageError("unexpected '" + command->trace_options.front() +
                             "'; only 'start' takes trace options");
        for (const CLI::Option* option : for_dump) {
            if (*option && command->verb != "dump")
                throw UsageError(option->get_name() + " is only for 'dump'");
        }
        board::run_command(*command);
        return 0;
    };
}

}  // namespace braid::cli
