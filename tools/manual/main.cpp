// braid-manual FOLDER COMPLETION: writes the manual pages, and the bash completion that starts with the file
// COMPLETION.

#include <filesystem>
#include <fstream>

#include "base/error.hpp"
#include "base/read_whole.hpp"
#include "cli/commands.hpp"
#include "cli/help.hpp"
#include "manual/outline.hpp"

namespace braid::manual {
namespace {

Parameter parameter_of(const CLI::Option& option) {
    Parameter parameter{.description = option.get_description(),
                        .required = option.get_required(),
                        .repeats = option.get_items_expected_max() > 1};
    for (const std::string& name : option.get_snames()) {
        parameter.flags.push_back("-" + name);
    }
    for (const std::string& name : option.get_lnames()) {
        parameter.flags.push_back("--" + name);
    }
    if (option.get_items_expected_min() == 0 && option.nonpositional()) return parameter;

    // See cli/options.hpp for the placeholders.
    const std::string type = option.get_type_name();
    parameter.value = option.nonpositional() ? type : option.get_name();
    if (type.find('|') != std::string::npos) parameter.choices = CLI::detail::split(type, '|');
    return parameter;
}

Outline outline_of(const CLI::App& parser, const std::string& path) {
    Outline outline{.path = path,
                    .summary = parser.get_description(),
                    .notes = parser.get_footer(),
                    .runs_command = parser.get_prefix_command()};
    for (const CLI::Option* option : parser.get_options()) {
        if (option->get_group().empty()) continue;
        (option->nonpositional() ? outline.options : outline.arguments).push_back(parameter_of(*option));
    }
    for (const CLI::App* child : parser.get_subcommands({})) {
        outline.commands.push_back(outline_of(*child, path + " " + child->get_name()));
    }
    return outline;
}

void save(const std::filesystem::path& path, const std::string& text) {
    std::ofstream file(path);
    if (!(file << text).flush()) throw_errno("cannot write " + path.string());
}

}  // namespace
}  // namespace braid::manual

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): only a wrong definition throws
    using namespace braid::manual;
    std::string folder;
    std::string completion;
    CLI::App own("Write braid's manual pages and bash completion", "braid-manual");
    own.add_option("FOLDER", folder)->required();
    own.add_option("COMPLETION", completion)->required();
    return braid::cli::run_program(own, count, arguments, [&] {
        CLI::App parser(braid::cli::program_summary, "braid");
        parser.set_version_flag("--version", "", "Print the version");
        for (const braid::cli::Command& command : braid::cli::all_commands()) {
            command.define(*parser.add_subcommand(command.name, command.summary));
        }
        braid::cli::style_help(parser);
        const Outline program = outline_of(parser, "braid");
        save(folder + "/braid.1", manual_page(program, program));
        for (const Outline& command : program.commands) {
            save(folder + "/" + page_name(command) + ".1", manual_page(program, command));
        }
        save(folder + "/braid", braid::read_whole(completion) + completion_table(program));
        return 0;
    });
}
