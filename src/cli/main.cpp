#include <csignal>
#include <map>

#include "base/error.hpp"
#include "cli/commands.hpp"
#include "symbols/find_function.hpp"

namespace {

using namespace braid::cli;

struct Command {
    const char* name;
    const char* summary;
    Definition define;
};

constexpr Command commands[] = {
    {"record", "Run a command and record its events",
     [](CLI::App& parser) { return define_record(parser, braid::symbols::find_function); }},
    {"print", "Print traces as one timeline", define_print},
    {"info", "Summarise traces", define_info},
    {"report", "Say where the time went", define_report},
    {"export", "Write traces for other tools, such as Perfetto or DuckDB", define_export},
    {"view", "Show traces in a browser", define_view},
    {"list", "List the events of a binary or of the kernel", define_list},
    {"abi", "Describe events, or check that stable ones have not changed", define_abi},
    {"ctl", "Control a recording while it runs", define_ctl},
    {"recover", "Finish a recording whose recorder was killed", define_recover},
    {"decode", "Decode a CoreSight capture", define_decode},
    {"etm", "Capture instruction trace on a board without the kernel's driver", define_etm},
    {"doctor", "Report what this machine can record, and the fix for what it cannot", define_doctor},
};

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): only a wrong definition throws
    CLI::App parser("A program's events, the kernel's events and instruction trace on one timeline.",
                    "braid");
    parser.require_subcommand(0, 1);
    std::map<const CLI::App*, Action> actions;
    for (const Command& command : commands) {
        CLI::App* child = parser.add_subcommand(command.name, command.summary);
        actions[child] = command.define(*child);
    }
    if (count > 1 && std::string_view(arguments[1]) == "record") mark_command(count, arguments);
    return run_program(parser, count, arguments, [&] {
        if (parser.get_subcommands().empty()) throw braid::UsageError("give a command; see 'braid --help'");
        const CLI::App* chosen = parser.get_subcommands().front();
        // A closed pipe ends a reader quietly, even if the parent ignores the signal. A recorded command
        // must inherit the setting untouched.
        if (chosen->get_name() != "record") std::signal(SIGPIPE, SIG_DFL);
        return actions.at(chosen)();
    });
}
