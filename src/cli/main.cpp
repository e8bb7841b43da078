#include <csignal>
#include <map>

#include "base/error.hpp"
#include "base/terminal.hpp"
#include "cli/commands.hpp"

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): only a wrong definition throws
    using namespace braid::cli;
    CLI::App parser(program_summary, "braid");
    parser.require_subcommand(0, 1);
    std::string help = "--help";
    if (count > 1 && arguments[1] == std::string_view("help")) {
        std::rotate(arguments + 1, arguments + 2, arguments + count);
        arguments[count - 1] = help.data();
    }
    // Defining every command's options would take longer than many a command does.
    const std::string_view first = count > 1 ? arguments[1] : "";
    std::span<const Command> commands = all_commands();
    if (const auto named = std::ranges::find(commands, first, &Command::name); named != commands.end()) {
        commands = {named, 1};
    } else if (!first.empty() && !first.starts_with('-')) {
        braid::print_error("there is no command '" + std::string(first) + "'; see 'braid --help'");
        return 2;
    }
    std::map<const CLI::App*, Action> actions;
    for (const Command& command : commands) {
        CLI::App* child = parser.add_subcommand(command.name, command.summary);
        actions[child] = command.define(*child);
    }
    if (first == "record") mark_command(count, arguments);
    return run_program(parser, count, arguments, [&] {
        if (parser.get_subcommands().empty()) throw braid::UsageError("give a command; see 'braid --help'");
        const CLI::App* chosen = parser.get_subcommands().front();
        // A closed pipe ends a reader quietly, even if the parent ignores the signal. A recorded command
        // must inherit the setting untouched.
        if (chosen->get_name() != "record") std::signal(SIGPIPE, SIG_DFL);
        return actions.at(chosen)();
    });
}
