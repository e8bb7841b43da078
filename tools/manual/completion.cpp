#include "manual/outline.hpp"

namespace braid::manual {
namespace {

std::string answer(const std::string& question, const std::vector<std::string>& words) {
    std::string text = "    '" + question + "') words=(";
    for (const std::string& word : words) {
        text += " '" + word + "'";
    }
    return text + " ) ;;\n";
}

std::string answers(const Outline& command) {
    std::string text;
    std::vector<std::string> flags;
    for (const Parameter& option : command.options) {
        for (const std::string& flag : option.flags) {
            flags.push_back(flag);
            if (!option.value.empty()) text += answer(command.path + " " + flag, option.choices);
        }
    }
    text += answer(command.path, flags);
    for (std::size_t index = 0; index < command.arguments.size(); ++index) {
        const std::vector<std::string>& choices = command.arguments[index].choices;
        if (!choices.empty()) text += answer(command.path + " #" + std::to_string(index), choices);
    }
    std::vector<std::string> names;
    for (const Outline& child : command.commands) {
        names.push_back(child.name());
        text += answers(child);
    }
    return names.empty() ? text : text + answer(command.path + " #0", names);
}

}  // namespace

std::string completion_table(const Outline& program) {
    return "\n_braid_look_up() {\n    case $1 in\n" + answers(program) + "    *) return 1 ;;\n    esac\n}\n";
}

}  // namespace braid::manual
