#include "board/board_file.hpp"

#include <algorithm>
#include <sstream>

#include "base/bits.hpp"
#include "base/error.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"

namespace braid::board {
namespace {

constexpr const char* kind_names[] = {"etm3", "ptm", "etm4", "funnel", "replicator", "etb", "etf", "tpiu"};
constexpr std::size_t most_components = 256;

/// The words of a line, in which `key = value` is one.
std::vector<std::string> words_of(const std::string& line) {
    std::vector<std::string> words;
    std::istringstream stream(line.substr(0, line.find('#')));
    for (std::string word; stream >> word;) {
        if (!words.empty() && (words.back().ends_with('=') || word.starts_with('='))) {
            words.back() += word;
        } else {
            words.push_back(word);
        }
    }
    return words;
}

/// Names end up in file names and in a snapshot's INI files.
bool is_plain_name(const std::string& name) {
    return !name.empty() && name.size() <= 64 && name[0] != '.' &&
           to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-.") == std::string::npos;
}

void parse_address(Component& component, std::string text) {
    if (to_lower(text) == "static") {
        if (component.kind == Kind::funnel || component.kind == Kind::replicator) return;
        component.refuse("only a funnel or a replicator can be static; give the address");
    }
    const std::string written = text;
    std::erase(text, '_');
    component.address = to_lower(text).starts_with("0x") ? to_number(text) : std::nullopt;
    if (!component.address || *component.address >> 56 != 0)
        component.refuse("'" + written + "' is not an address; write it like 0xF8801000");
    if (*component.address % component_size != 0)
        component.refuse("a component starts on a multiple of 0x1000, which " + written + " is not");
}

/// `target` gets the text of `to=`, which may name a later line.
void parse_setting(Component& component, const std::string& word, std::string& target) {
    const std::size_t equals = word.find('=');
    const std::string key = to_lower(word.substr(0, equals));
    const std::string value = equals == std::string::npos ? "" : word.substr(equals + 1);
    const std::uint64_t number = to_number(value).value_or(UINT64_MAX);
    const bool is_end = component.kind == Kind::etb || component.kind == Kind::tpiu;
    if (key == "to" && !is_end && !value.empty()) {
        if (!target.empty()) component.refuse("trace can go to one place only; keep one to=");
        target = value;
    } else if (key == "id" && component.is_source()) {
        if (number < 1 || number > 0x6F)
            component.refuse("id must be from 0x01 to 0x6F, not '" + value + "'");
        component.trace_id = static_cast<std::uint32_t>(number);
    } else if (key == "core" && component.is_source() && is_plain_name(value)) {
        component.core = value;
    } else if (key == "output" && component.kind == Kind::replicator) {
        if (number > 1) component.refuse("output must be 0 or 1, not '" + value + "'");
        component.output = static_cast<unsigned>(number);
    } else {
        component.refuse("cannot use '" + word + "'; this kind takes " +
                         (component.is_source()                ? "to=NAME, id=N and core=NAME"
                          : component.kind == Kind::replicator ? "to=NAME and output=N"
                          : is_end                             ? "no settings"
                                                               : "to=NAME"));
    }
}

Component parse_component(const std::vector<std::string>& words, const std::string& place,
                          std::string& target) {
    const auto* kind = std::ranges::find(kind_names, to_lower(words[0]));
    if (kind == std::end(kind_names)) {
        throw Error(place + ": '" + words[0].substr(0, 40) +
                    "' is none of etm3, ptm, etm4, funnel, replicator, etb, etf, tpiu, memory and timeout");
    }
    if (words.size() < 3 || !is_plain_name(words[1])) {
        throw Error(place + ": write '" + *kind +
                    " NAME ADDRESS', with a name of letters, digits, '_', '-' and '.'");
    }
    Component component{.kind = static_cast<Kind>(kind - kind_names), .name = words[1], .place = place};
    parse_address(component, words[2]);
    for (std::size_t index = 3; index < words.size(); ++index) {
        parse_setting(component, words[index], target);
    }
    if (target.empty() && component.kind < Kind::etb)
        component.refuse("say where its trace goes, with to=NAME");
    return component;
}

void parse_statement(Board& board, const std::vector<std::string>& words, const std::string& place) {
    const bool is_memory = to_lower(words[0]) == "memory";
    const std::string rest = joined({words.begin() + 1, words.end()}, is_memory ? " " : "");
    if (rest.empty()) throw Error(place + ": write " + (is_memory ? "'memory /dev/mem'" : "'timeout 1s'"));
    if (is_memory) {
        board.memory = rest;
        return;
    }
    try {
        board.timeout = parse_duration(to_lower(rest));
    } catch (const UsageError& error) {
        throw Error(place + ": " + error.what());
    }
    if (board.timeout <= 0) throw Error(place + ": the time-out must be above zero");
}

void check_distinct(const std::vector<Component>& earlier, const Component& component) {
    for (const Component& other : earlier) {
        const char* shared = to_lower(other.name) == to_lower(component.name)             ? "name"
                             : component.address && other.address == component.address    ? "address"
                             : component.trace_id && other.trace_id == component.trace_id ? "id"
                                                                                          : nullptr;
        if (shared)
            component.refuse(std::string("its ") + shared + " is that of " + other.name + " at " +
                             other.place);
    }
}

void connect(std::vector<Component>& components, Component& from, const std::string& target) {
    const std::size_t colon = target.find(':');
    const std::string name = target.substr(0, colon);
    const auto to =
        std::ranges::find(components, to_lower(name), [](const auto& one) { return to_lower(one.name); });
    if (to == components.end()) from.refuse("there is no component named '" + name + "'");
    if (to->is_source()) from.refuse(name + " is a source, so trace cannot go to it");
    if (to->kind == Kind::tpiu)
        from.refuse("braid cannot read a trace port; send the trace to an etb or an etf");
    const bool is_funnel = to->kind == Kind::funnel;
    if (colon != std::string::npos) {
        const std::uint64_t input = to_number(target.substr(colon + 1)).value_or(8);
        if (input > (is_funnel ? 7 : 0))
            from.refuse(is_funnel ? "a funnel's inputs are 0 to 7"
                                  : name + " has one input; write to=" + name);
        from.next_input = static_cast<unsigned>(input);
    } else if (is_funnel && to->address) {
        from.refuse("say which input of the funnel it is wired to, as in to=" + name + ":0");
    }
    if (bit(to->inputs, from.next_input) && (to->address || !is_funnel))
        from.refuse("that input of " + name + " is taken; streams merge only at a funnel's separate inputs");
    to->inputs |= 1U << from.next_input;
    from.next = to - components.begin();
}

void check_paths(const std::vector<Component>& components) {
    for (const Component& component : components) {
        if (!component.is_source() && component.kind != Kind::tpiu && component.inputs == 0)
            component.refuse("no trace reaches it; add to=" + component.name + " to a line, or remove it");
        std::size_t steps = 0;
        for (const Component* place = &component; place->next; place = &components[*place->next]) {
            if (++steps > components.size()) component.refuse("its trace goes round in a circle");
        }
    }
}

void assign_defaults(std::vector<Component>& components) {
    std::uint32_t trace_id = 0x10;
    for (Component& source : components) {
        if (!source.is_source()) continue;
        if (source.core.empty()) source.core = source.kind == Kind::etm4 ? "ARMv8-A" : "ARMv7-A";
        if (source.trace_id) continue;
        while (std::ranges::count(components, trace_id, &Component::trace_id) != 0) {
            ++trace_id;
        }
        if (trace_id > 0x6F) source.refuse("no trace ID is left for it");
        source.trace_id = trace_id;
    }
}

}  // namespace

const char* kind_name(Kind kind) {
    return kind_names[static_cast<int>(kind)];
}

void Component::refuse(const std::string& problem) const {
    throw Error(place + ": " + name + ": " + problem);
}

const Component& Board::sink_of(const Component& source) const {
    const Component* last = &source;
    while (last->next) {
        last = &components[*last->next];
    }
    return *last;
}

Board parse_board(std::string_view text, const std::string& path) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    Board board;
    std::vector<std::string> targets;
    for (int number = 1; !text.empty(); ++number) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        const std::vector<std::string> words = words_of(std::string(text.substr(0, end)));
        text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
        if (words.empty()) continue;
        const std::string place = path + ":" + std::to_string(number);
        if (joined(words).find('\0') != std::string::npos)
            throw Error(place + ": this line has a NUL byte; if the file is UTF-16, save it as UTF-8");
        if (to_lower(words[0]) == "memory" || to_lower(words[0]) == "timeout") {
            parse_statement(board, words, place);
            continue;
        }
        const Component component = parse_component(words, place, targets.emplace_back());
        if (board.components.size() == most_components)
            component.refuse("a board has at most " + std::to_string(most_components) +
                             " components; list only those on the way to a buffer");
        check_distinct(board.components, component);
        board.components.push_back(component);
    }
    if (std::ranges::none_of(board.components, &Component::is_source))
        throw Error(path + ":1: there is no trace unit; its line is like 'etm4 cpu0 0x22040000 to=etf'");
    for (std::size_t index = 0; index < targets.size(); ++index) {
        if (!targets[index].empty()) connect(board.components, board.components[index], targets[index]);
    }
    check_paths(board.components);
    assign_defaults(board.components);
    return board;
}

}  // namespace braid::board
