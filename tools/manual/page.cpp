#include <algorithm>

#include "base/text.hpp"
#include "manual/outline.hpp"

namespace braid::manual {
namespace {

/// Text that roff prints as it stands, so that an example can be copied into a shell.
std::string literal(const std::string& text) {
    std::string result;
    for (const char letter : text) {
        switch (letter) {
            case '\\':
                result += "\\e";
                break;
            case '-':
                result += "\\-";
                break;
            case '\'':
                result += "\\(aq";
                break;
            case '"':
                result += "\\(dq";
                break;
            case '.':
                result += result.empty() || result.back() == '\n' ? "\\&." : ".";
                break;
            default:
                result += letter;
        }
    }
    return result;
}

std::string bold(const std::string& text) {
    return "\\fB" + literal(text) + "\\fR";
}

std::string label(const Parameter& parameter) {
    const std::string text = parameter.flags.empty() ? "" : bold(joined(parameter.flags));
    std::string value = parameter.choices.empty() ? "" : bold(joined(parameter.choices, "|"));
    if (value.empty() && !parameter.value.empty()) value = "\\fI" + literal(parameter.value) + "\\fR";
    if (parameter.repeats && parameter.flags.empty()) value += "...";
    return text + (text.empty() || value.empty() ? "" : " ") + value;
}

std::string synopsis(const Outline& command) {
    std::string text = bold(command.path);
    if (!command.commands.empty()) text += " \\fICOMMAND\\fR";
    text += " [\\fIOPTION\\fR]...";
    for (Parameter option : command.options) {
        option.flags = {option.flags.front()};
        if (option.required) text += " " + label(option);
    }
    for (const Parameter& argument : command.arguments) {
        text += argument.required ? " " + label(argument) : " [" + label(argument) + "]";
    }
    return text + (command.runs_command ? " [\\fB\\-\\-\\fR \\fICOMMAND\\fR...]\n" : "\n");
}

std::string entries(const std::vector<Parameter>& parameters) {
    std::string text;
    for (Parameter parameter : parameters) {
        // The synopsis has an argument's choices.
        if (parameter.flags.empty()) parameter.choices.clear();
        text += ".TP\n" + label(parameter) + "\n" + literal(parameter.description) + "\n";
    }
    return text;
}

std::string verbatim(const std::string& lines) {
    return lines.empty() ? "" : ".nf\n" + literal(lines) + "\n.fi\n";
}

std::string section(const std::string& title, const std::string& body) {
    return body.empty() ? "" : ".SH " + title + "\n" + body;
}

std::string commands_of_program(const Outline& program) {
    std::string text;
    for (const Outline& command : program.commands) {
        text += ".TP\n" + bold(page_name(command)) + "(1)\n" + literal(command.summary) + "\n";
    }
    return text;
}

std::string commands_of_command(const Outline& parent) {
    std::string text;
    for (const Outline& command : parent.commands) {
        text += ".SS " + literal(command.name()) + "\n" + synopsis(command) + ".PP\n" +
                literal(command.summary) + ".\n" + entries(command.arguments) + entries(command.options);
        if (!command.notes.empty()) text += ".PP\n" + verbatim(command.notes);
    }
    return text;
}

constexpr const char* about_program =
    "Data goes to standard output; warnings and progress go to standard error.\n"
    "The exit status is 0 when done, 1 after a failure and 2 for wrong usage.\n"
    "\\fBbraid record\\fR returns its command's, or 127 if there is no such command and 126 if it cannot "
    "run.\n"
    ".PP\n"
    "A \\fIDURATION\\fR has a unit: ns, us, ms, s, min or h.\n"
    "A \\fITIME\\fR is one after the first event, or @NANOSECONDS on the trace's clock.\n"
    "A \\fISIZE\\fR is bytes, or has K, M or G.\n"
    "A \\fIGLOB\\fR is a name with *, ? and [a\\-z].\n";

constexpr const char* about_recorder =
    "The program \\fBbraid\\-record\\fR is this command alone, without the options that need symbols.\n"
    "With \\fBctl\\fR, \\fBrecover\\fR, \\fBetm\\fR or \\fBdoctor\\fR as its first argument, it runs that "
    "command.\n";

constexpr const char* environment =
    "Without a recorder, a program records itself to the folder in \\fBBRAID_OUTPUT\\fR.\n"
    "\\fBBRAID_EVENTS\\fR then has globs, separated by commas, and \\fBBRAID_CLOCK\\fR may be "
    "clock_gettime.\n";

}  // namespace

std::string page_name(const Outline& command) {
    std::string name = command.path;
    std::ranges::replace(name, ' ', '-');
    return name;
}

std::string manual_page(const Outline& program, const Outline& command) {
    const bool is_program = &command == &program;
    const std::string name = literal(page_name(command));
    std::string text = ".TH " + name + " 1 \"\" \"braid " BRAID_VERSION "\" \"braid manual\"\n.ad l\n.nh\n";
    text += section("NAME", name + " \\- " + literal(command.summary) + "\n");
    text += section("SYNOPSIS", synopsis(command));
    if (is_program) text += section("DESCRIPTION", about_program);
    if (command.path == "braid record") text += section("DESCRIPTION", about_recorder);
    text += section("ARGUMENTS", entries(command.arguments));
    text += section("OPTIONS", entries(command.options));
    text += section("COMMANDS", is_program ? commands_of_program(command) : commands_of_command(command));
    if (command.path == "braid record") text += section("ENVIRONMENT", environment);
    text += section("NOTES", verbatim(command.notes));
    return text + section("SEE ALSO", std::string(is_program ? "" : "\\fBbraid\\fR(1).\n") +
                                          "The whole manual is in \\fI/usr/share/doc/braid\\fR, or the same "
                                          "place under another prefix.\n");
}

}  // namespace braid::manual
