// braid-record: the commands that a board needs, and nothing that needs a library.

#include "cli/commands.hpp"

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): only a wrong definition throws
    using namespace braid::cli;
    const std::string_view first = count > 1 ? arguments[1] : "";
    if (first == "ctl" || first == "recover") {
        CLI::App parser("", "braid-record " + std::string(first));
        return run_program(parser, count - 1, arguments + 1,
                           (first == "ctl" ? define_ctl : define_recover)(parser));
    }
    CLI::App parser(
        "Run a command and record its events. There are also 'braid-record ctl' and 'braid-record recover'.",
        "braid-record");
    mark_command(count, arguments);
    return run_program(parser, count, arguments, define_record(parser));
}
