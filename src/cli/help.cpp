#include "cli/help.hpp"

namespace braid::cli {
namespace {

constexpr std::size_t help_column = 30;
constexpr std::size_t help_width = 80;

/// Breaks lines at spaces, and keeps the breaks that are there.
std::string wrap(std::string text, std::size_t width) {
    std::size_t line = 0;
    std::size_t space = 0;
    for (std::size_t place = 0; place < text.size(); ++place) {
        if (text[place] == '\n') line = place + 1;
        if (text[place] == ' ') space = place;
        if (place >= line + width && space > line) {
            text[space] = '\n';
            line = space + 1;
        }
    }
    return text;
}

/// Shows an option as it is typed, without CLI11's types and constraints.
class HelpFormatter final : public CLI::Formatter {
public:
    HelpFormatter() {
        column_width(help_column);
        label("Positionals", "Arguments");
        label("SUBCOMMAND", "COMMAND");
    }

    std::string make_usage(const CLI::App* app, std::string name) const override {
        std::string usage = Formatter::make_usage(app, std::move(name));
        return app->get_prefix_command() ? usage.insert(usage.size() - 1, " [-- COMMAND...]") : usage;
    }

    std::string make_option_opts(const CLI::Option* option) const override {
        if (option->get_type_size() == 0 || option->get_positional()) return "";
        return " " + option->get_type_name() + (option->get_expected_max() > 1 ? "..." : "");
    }

    std::string make_option_desc(const CLI::Option* option) const override {
        return wrap(option->get_description() +
                        (option->nonpositional() && option->get_required() ? " (required)" : ""),
                    help_width - help_column);
    }

    std::string make_subcommand(const CLI::App* command) const override {
        constexpr std::size_t column = 11;
        std::ostringstream line;
        CLI::detail::format_help(line, command->get_name(), command->get_description(), column);
        return line.str();
    }
};

}  // namespace

void style_help(CLI::App& parser) {
    parser.formatter(std::make_shared<HelpFormatter>());
    parser.get_help_ptr()->description("Print this help");
    for (CLI::App* command : parser.get_subcommands(nullptr)) {
        style_help(*command->group("Commands"));
    }
}

}  // namespace braid::cli
