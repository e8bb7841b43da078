#include <memory>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "cli/commands.hpp"
#include "record/board/command.hpp"

namespace braid::cli {

Action define_etm(CLI::App& parser) {
    const auto command = std::make_shared<record::board::Command>();
    parser.footer(
        "Trace options, for start: user, kernel, range=START-END, start=ADDRESS, stop=ADDRESS, "
        "no-timestamps,\n"
        "cycles[=THRESHOLD], no-context-ids, return-stack, branch-broadcast");
    parser.add_option("action", command->verb, "What to do")
        ->required()
        ->check(CLI::IsMember({"start", "stop", "dump", "status"}));
    parser.add_option("board", command->board_file, "The file that lists the board's components")->required();
    parser.add_option("options", command->trace_options, "What to trace");
    parser
        .add_option_function<std::string>(
            "--timeout",
            [command](const std::string& text) {
                command->timeout = parse_duration(text);
                if (command->timeout <= 0) throw UsageError("--timeout must be above zero");
            },
            "How long each wait for the hardware may take (1s)")
        ->type_name("TIME");
    parser.add_flag("-n,--dry-run", command->dry_run, "Print every register access, and make none");
    parser.add_flag("-v,--verbose", command->verbose, "Print every register access as it is made");
    const std::vector<const CLI::Option*> for_dump = {
        parser.add_option("-o,--output", command->output, "The snapshot folder to dump to")
            ->type_name("DIR")
            ->capture_default_str(),
        parser.add_option("--image", command->images, "Put this code in the snapshot")
            ->type_name("FILE[@ADDRESS]")
            ->allow_extra_args(false),
        parser.add_option("-p,--pid", command->process, "Put this running process's code in the snapshot")
            ->type_name("N")
            ->check(CLI::Range(1, INT32_MAX).description(""))};

    return [command, for_dump] {
        if (command->verb != "start" && !command->trace_options.empty())
            throw UsageError("unexpected '" + command->trace_options.front() +
                             "'; only 'start' takes trace options");
        for (const CLI::Option* option : for_dump) {
            if (*option && command->verb != "dump")
                throw UsageError(option->get_name() + " is only for 'dump'");
        }
        record::board::run_command(*command);
        return 0;
    };
}

}  // namespace braid::cli
