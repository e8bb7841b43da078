#include "kernel_abi/tracepoint_format.hpp"

#include <algorithm>
#include <bit>

#include "base/error.hpp"
#include "base/scan.hpp"

namespace braid::kernel_abi {
namespace {

using Meaning = FieldFormat::Meaning;
using Shape = FieldFormat::Shape;

bool is_integer_size(std::uint64_t size) {
    return size <= 8 && std::has_single_bit(size);
}

/// 0 for a type that is not known.
unsigned size_of(std::string_view type, unsigned long_size) {
    if (contains(type, "*")) return long_size;
    if (contains(type, "long long")) return 8;
    if (contains(type, "long")) return long_size;
    auto word = type.substr(type.rfind(' ') + 1);
    take_prefix(word, "__");
    if (word == "size_t" || word == "ssize_t" || word == "cpumask_t") return long_size;
    if (word == "char" || word == "bool") return 1;
    if (word == "short") return 2;
    if (word == "int" || word == "unsigned" || word == "pid_t") return 4;
    if (word.ends_with("_t")) word.remove_suffix(2);
    for (const std::string_view family : {"uint", "int", "u", "s", "be", "le"}) {
        if (!word.starts_with(family)) continue;
        const auto bits = scan_number(word.substr(family.size())).value_or(0);
        if (bits % 8 == 0 && is_integer_size(bits / 8)) return bits / 8;
    }
    return 0;
}

/// Takes `[…]` off the end of a declaration, and returns what it held.
std::optional<std::string_view> take_bounds(std::string_view& declaration) {
    const auto open = declaration.find('[');
    if (open == std::string_view::npos) return std::nullopt;
    auto bounds = declaration.substr(open + 1);
    declaration = trimmed(declaration.substr(0, open));
    return take_until(bounds, ']');
}

/// Fills in what a declaration such as `char comm[16]` or `__data_loc u32[] load` says.
void declare(FieldFormat& field, std::string_view declaration, unsigned long_size) {
    field.declaration = declaration;
    if (take_prefix(declaration, "__data_loc ")) field.shape = Shape::dynamic;
    if (take_prefix(declaration, "__rel_loc ")) field.shape = Shape::relative;
    const auto bounds = declaration.ends_with(']') ? take_bounds(declaration) : std::nullopt;
    field.name = declaration.substr(declaration.find_last_of(" *]") + 1);
    field.type = trimmed(declaration.substr(0, declaration.size() - field.name.size()));
    const bool bounds_on_type = take_bounds(field.type).has_value();

    if (field.shape != Shape::scalar && field.size != 2 && field.size != 4) field.shape = Shape::scalar;
    if (field.shape == Shape::scalar && (bounds || bounds_on_type || !is_integer_size(field.size))) {
        field.shape = field.size == 0 ? Shape::trailing : Shape::array;
    }
    // The type comes before the bounds, which some kernels get wrong and others leave as a macro.
    field.element_size = field.shape == Shape::scalar ? field.size : size_of(field.type, long_size);
    const auto count = scan_number(bounds.value_or("")).value_or(0);
    if (field.element_size == 0 && count != 0 && field.size % count == 0)
        field.element_size = field.size / count;
    if (!is_integer_size(field.element_size) ||
        (field.shape == Shape::array && field.size % field.element_size)) {
        field.element_size = 1;
    }

    if (contains(field.type, "*")) {
        field.meaning = Meaning::hexadecimal;
    } else if (field.shape != Shape::scalar && field.type.ends_with("char") &&
               !contains(field.type, "signed")) {
        field.meaning = Meaning::text;
    }
}

/// The field that an argument passes as it stands, but for casts and brackets.
FieldFormat* plain_field(EventFormat& format, std::string_view argument) {
    if (argument.find_first_of("?,[|&+") != std::string_view::npos) return nullptr;
    argument = argument.substr(0, argument.find_last_not_of(") \n") + 1);
    const auto name = argument.substr(argument.find_last_of(">( ") + 1);
    argument.remove_suffix(name.size());
    if (!argument.ends_with("REC->") && !contains(argument, "__get_")) return nullptr;
    const auto found = std::ranges::find(format.fields, name, &FieldFormat::name);
    return found == format.fields.end() ? nullptr : &*found;
}

/// `conversion` starts at its letter.
void learn_meaning(FieldFormat& field, std::string_view conversion) {
    const bool is_pointer = conversion.starts_with('p');
    if (field.shape != Shape::scalar) {
        if (conversion.starts_with('s') && field.element_size == 1) field.meaning = Meaning::text;
        if (is_pointer) field.meaning = Meaning::hexadecimal;
    } else if (is_pointer && conversion.find_first_of("sSfF") == 1) {
        field.meaning = Meaning::code_address;
    } else if (conversion.starts_with('s') && contains(field.type, "char") && contains(field.type, "*")) {
        field.meaning = Meaning::string_address;
    } else if (!field.is_signed && conversion.find_first_of("xXp") == 0) {
        field.meaning = Meaning::hexadecimal;
    }
}

void learn_meanings(EventFormat& format, std::string_view print_format) {
    const auto arguments = split_arguments(print_format);
    auto rest = arguments.front();
    for (std::size_t next = 1; take_until(rest, '%'), !rest.empty(); ++next) {
        const auto flags = rest.substr(0, rest.find_first_not_of("-+ #.*0123456789hlLzZtj\""));
        rest.remove_prefix(flags.size());
        next += std::ranges::count(flags, '*');
        if (take_prefix(rest, "%")) {
            --next;
        } else if (next < arguments.size()) {
            if (auto* field = plain_field(format, arguments[next])) learn_meaning(*field, rest);
        }
    }
    // Characters that are dumped as numbers are no text.
    for (const std::string_view dump : {"__print_hex(", "__print_hex_str(", "__print_array("}) {
        for (auto text = print_format; contains(text, dump);) {
            text.remove_prefix(text.find(dump) + dump.size());
            if (!take_prefix(text, "REC->") && !take_prefix(text, "__get_dynamic_array(")) continue;
            const auto field = std::ranges::find(format.fields, text.substr(0, text.find_first_of(",()")),
                                                 &FieldFormat::name);
            if (field != format.fields.end() && field->meaning == Meaning::text)
                field->meaning = Meaning::hexadecimal;
        }
    }
}

/// The tracers' own events are printed by kernel code, so their formats say too little.
void correct_tracer_event(EventFormat& format, unsigned long_size) {
    for (auto& field : format.fields) {
        if (field.name == "caller") {
            field.shape = Shape::trailing;
            field.element_size = long_size;
            field.meaning = format.name == "kernel_stack" ? Meaning::code_address : Meaning::hexadecimal;
        } else if (field.shape == Shape::scalar &&
                   (field.name == "ip" || field.name == "parent_ip" || field.name == "func")) {
            field.meaning = Meaning::code_address;
        }
    }
}

}  // namespace

std::vector<std::string_view> split_arguments(std::string_view text) {
    std::vector<std::string_view> arguments;
    std::size_t start = 0;
    int depth = 0;
    char quote = 0;
    for (std::size_t index = 0; index < text.size(); ++index) {
        const char letter = text[index];
        if (quote) {
            if (letter == '\\') ++index;
            if (letter == quote) quote = 0;
        } else if (letter == '"' || letter == '\'') {
            quote = letter;
        } else if (letter == '(' || letter == '{') {
            ++depth;
        } else if (letter == ')' || letter == '}') {
            if (--depth < 0) text = text.substr(0, index);
        } else if (letter == ',' && depth == 0) {
            arguments.push_back(text.substr(start, index - start));
            start = index + 1;
        }
    }
    arguments.push_back(text.substr(start));
    return arguments;
}

std::string FieldFormat::declared_type() const {
    const auto start = static_cast<std::size_t>(name.data() - declaration.data());
    return std::string(trimmed(declaration.substr(0, start))).append(declaration.substr(start + name.size()));
}

const FieldFormat* EventFormat::find(std::string_view field) const {
    const auto found = std::ranges::find(fields, field, &FieldFormat::name);
    return found == fields.end() ? nullptr : &*found;
}

std::vector<FieldFormat> parse_fields(std::string_view text, unsigned long_size) {
    constexpr std::uint64_t largest_record = 1 << 24;
    // A probe may have 128 arguments, and the kernel's own tracepoints have fewer.
    constexpr std::size_t most_fields = 256;
    std::vector<FieldFormat> fields;
    while (!text.empty()) {
        auto line = trimmed(take_until(text, '\n'));
        if (!take_prefix(line, "field:") && !take_prefix(line, "field special:")) continue;
        if (fields.size() == most_fields)
            throw Error("a tracepoint has more than the limit of " + std::to_string(most_fields) + " fields");
        const auto declaration = trimmed(take_until(line, ';'));
        FieldFormat field;
        std::optional<bool> is_signed;
        while (!line.empty()) {
            auto value = take_until(line, ';');
            const auto key = trimmed(take_until(value, ':'));
            const auto number = std::min(scan_number(value).value_or(0), largest_record);
            if (key == "offset") field.offset = number;
            if (key == "size") field.size = number;
            if (key == "signed") is_signed = number != 0;
        }
        declare(field, declaration, long_size);
        // Before Linux 2.6.33, only the type tells.
        field.is_signed =
            is_signed.value_or(!field.type.starts_with('u') && field.meaning == Meaning::number);
        fields.push_back(field);
    }
    return fields;
}

std::optional<EventFormat> parse_format(std::string_view system, std::string_view text, unsigned long_size) {
    auto name = take_until(text, '\n');
    auto id = take_until(text, '\n');
    if (!take_prefix(name, "name:") || !take_prefix(id, "ID:") || !scan_number(id)) return std::nullopt;
    const auto layout = text.substr(0, text.find("\nprint fmt:"));
    EventFormat format{system, trimmed(name), static_cast<std::uint32_t>(*scan_number(id)),
                       parse_fields(layout, long_size)};
    if (system == "syscalls") {
        // These print every argument in hexadecimal, descriptors and counts too.
        for (auto& field : format.fields) {
            if (field.type == "unsigned long") field.meaning = Meaning::hexadecimal;
        }
    } else {
        learn_meanings(format, text.substr(layout.size()));
    }
    if (system == "ftrace") correct_tracer_event(format, long_size);
    return format;
}

bool is_whole_format(std::string_view text) {
    const std::size_t end = text.find("\nprint fmt:");
    const std::size_t start = text.find("\nformat:");
    if (end == std::string_view::npos || start >= end) return false;
    text = text.substr(start + 8, end - start - 8);
    while (!text.empty()) {
        std::string_view line = trimmed(take_until(text, '\n'));
        if (line.empty()) continue;
        if (!take_until(line, ';').starts_with("field")) return false;
        for (const std::string_view key : {"offset", "size"}) {
            std::string_view value = take_until(line, ';');
            if (trimmed(take_until(value, ':')) != key || !scan_number(value)) return false;
        }
    }
    return true;
}

unsigned kernel_long_size(std::string_view header_page, unsigned otherwise) {
    for (const FieldFormat& field : parse_fields(header_page, otherwise)) {
        if (field.name == "commit" && (field.size == 4 || field.size == 8)) return field.size;
    }
    return otherwise;
}

}  // namespace braid::kernel_abi
