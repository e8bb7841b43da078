#include "cli/command.hpp"

#include "base/error.hpp"
#include "base/interruption.hpp"
#include "base/mapping_watch.hpp"
#include "base/terminal.hpp"
#include "cli/help.hpp"

namespace braid::cli {

void mark_command(int count, char** arguments) {
    char** separator = std::find(arguments, arguments + count, std::string_view("--"));
    if (separator != arguments + count) *separator = command_marker;
}

int run_program(CLI::App& parser, int count, char** arguments, const Action& action) {
    try {
        parser.set_version_flag("--version", "braid " BRAID_VERSION, "Print the version");
        style_help(parser);
        parser.parse(count, arguments);
        MappingWatch watch;
        watch.cover_process();
        const int status = watch.checked(action);
        end_if_interrupted();
        return status;
    } catch (const CLI::Success& request) {
        return parser.exit(request);
    } catch (const CLI::ParseError& error) {
        std::string command = parser.get_name();
        for (const CLI::App* chosen : parser.get_subcommands()) {
            command += " " + chosen->get_name();
        }
        print_error(std::string(error.what()) + "; see '" + command + " --help'");
        return 2;
    } catch (const UsageError& error) {
        print_error(error.what());
        return 2;
    } catch (const std::bad_alloc&) {
        print_error("out of memory");
        return 1;
    } catch (const std::exception& error) {
        end_if_interrupted();
        print_error(error.what());
        return 1;
    }
}

}  // namespace braid::cli
