// braid-record: the commands that a board needs, and nothing that needs a library.

#include "cli/commands.hpp"

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): only a wrong definition throws
    using namespace braid::cli;
    const std::string_view first = count > 1 ? arguments[1] : "";
    const std::pair<std::string_view, Definition> others[] = {
        {"ctl", define_ctl}, {"recover", define_recover}, {"etm", define_etm}, {"doctor", define_doctor}};
    for (const auto& [name, define] : others) {
        if (first != name) continue;
        CLI::App parser("", "braid-record " + std::string(name));
        return run_program(parser, count - 1, arguments + 1, define(parser));
    }
    CLI::App parser(
        "Run a command and record its events. There are also 'braid-record ctl', 'recover', 'etm' and "
        "'doctor'.",
        "braid-record");
    mark_command(count, arguments);
    return run_program(parser, count, arguments, define_record(parser, {}));
}
