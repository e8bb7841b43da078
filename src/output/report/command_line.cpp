#include "output/report/command_line.hpp"

#include <algorithm>

#include "base/escape.hpp"
#include "output/print/line_plan.hpp"

namespace braid::output {
namespace {

constexpr std::size_t widest_command = 72;

std::string as_shell_word(const std::string& word) {
    if (!word.empty() && word.find_first_of(" \t\n'\"\\$`;&|<>()*?#") == std::string::npos)
        return terminal_text(word);
    std::string quoted = "'";
    for (std::size_t begin = 0; begin <= word.size();) {
        const std::size_t end = std::min(word.find('\'', begin), word.size());
        quoted.append(terminal_text(word.substr(begin, end - begin)))
            .append(end == word.size() ? "'" : "'\\''");
        begin = end + 1;
    }
    return quoted;
}

std::string last_component(const std::string& path) {
    const std::size_t slash = path.rfind('/');
    return slash == std::string::npos || slash + 1 == path.size() ? path : path.substr(slash + 1);
}

/// Cuts between two characters of UTF-8.
std::string cut_to_width(std::string text) {
    if (text.size() <= widest_command) return text;
    std::size_t size = 0;
    for (std::size_t count = 0; size < text.size(); ++size) {
        if ((text[size] & 0xc0) != 0x80 && count++ == widest_command) break;
    }
    return size == text.size() ? text : text.substr(0, size) + "…";
}

}  // namespace

std::vector<std::string> words_of(const timeline::Process& process) {
    const std::shared_ptr<const timeline::Command> command = process.career.command();
    if (command && !command->arguments.empty()) return command->arguments;
    if (command && !command->path.empty()) return {command->path};
    return process.name ? std::vector{*process.name} : std::vector<std::string>();
}

std::string program_of(const timeline::Process& process) {
    const std::vector<std::string> words = words_of(process);
    return words.empty() ? "[unknown]" : cut_to_width(terminal_text(last_component(words.front())));
}

std::string command_line(const timeline::Process& process) {
    const std::vector<std::string> words = words_of(process);
    if (words.empty()) return "[unknown]";
    std::string whole = as_shell_word(words.front());
    std::string brief = as_shell_word(last_component(words.front()));
    for (const std::string& word : std::span(words).subspan(1)) {
        whole.append(" ").append(as_shell_word(word));
        if (!word.starts_with('-')) {
            const bool is_path = word.find_first_of(" \t\n") == std::string::npos;
            brief.append(" ").append(as_shell_word(is_path ? last_component(word) : word));
        } else if (!brief.ends_with(" …")) {
            brief += " …";
        }
    }
    const std::shared_ptr<const timeline::Command> command = process.career.command();
    if (!command || command->arguments.empty()) return whole + " (arguments unknown)";
    return cut_to_width(shown_width(whole) <= widest_command ? whole : brief) +
           (process.career.commands.empty() ? " (forked)" : "");
}

}  // namespace braid::output
