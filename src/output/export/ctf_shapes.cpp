#include "output/export/ctf_shapes.hpp"

#include <algorithm>
#include <span>

#include "base/escape.hpp"
#include "timeline/meaning.hpp"

namespace braid::output {
namespace {

using timeline::Kind;
using timeline::Type;
using timeline::Value;

/// What is absent inside a structure gets a stand-in, so that the frames of a call chain are all alike.
[[gnu::always_inline]] inline Value member_of(const Value& structure, std::size_t index) {
    const Value value = structure[index];
    if (value) return value;
    const timeline::Field& member = structure.type().fields[index];
    if (member.name == timeline::kept_fields::binary_id) return Value::integer(0, member.type);
    if (member.name == timeline::kept_fields::function_address)
        return Value::integer(~std::uint64_t{0}, member.type);
    return member.type->kind == Kind::text ? Value::text("[unknown]") : value;
}

std::string declare_integer(const Type& type) {
    const bool is_signed = type.kind == Kind::signed_integer;
    std::string text = "integer { size = " + std::to_string(8 * stored_size(type)) + "; align = 8; " +
                       (is_signed ? "signed = true; " : "") +
                       (type.base == 10 ? "}" : "base = " + std::to_string(type.base) + "; }");
    if (type.labels.empty() || type.labels_are_flags) return text;
    const auto number = [&](std::uint64_t value) {
        return is_signed ? std::to_string(static_cast<std::int64_t>(value)) : std::to_string(value);
    };
    text = "enum : " + text + " { ";
    for (const timeline::Label& label : type.labels) {
        text += tsdl_string(label.name) + " = " + number(label.lowest);
        text += label.highest == label.lowest ? ", " : " ... " + number(label.highest) + ", ";
    }
    return text + "}";
}

/// `TYPE NAME;`
std::string declare(const Shape* shape, const std::string& declarator, const std::string& length_name = "") {
    if (!shape || !shape->type) return "struct { } " + declarator + ";";
    const Type& type = *shape->type;
    switch (type.kind) {
        case Kind::boolean:
            return R"(enum : u8 { "false" = 0, "true" = 1 } )" + declarator + ";";
        case Kind::real:
            return (type.bits == 32 ? "f32 " : "f64 ") + declarator + ";";
        case Kind::text:
            return "string " + declarator + ";";
        case Kind::structure: {
            Members members;
            for (std::size_t index = 0; index < shape->parts.size(); ++index) {
                if (shape->parts[index]->type)
                    members.emplace_back(type.fields[index].name, shape->parts[index]);
            }
            return declare_structure(members) + " " + declarator + ";";
        }
        case Kind::array:
            break;
        default:
            return declare_integer(type) + " " + declarator + ";";
    }
    const std::string array =
        declarator + "[" +
        (shape->length == Shape::Length::fixed ? std::to_string(shape->fixed_length) : length_name) + "]";
    if (shape->parts.empty()) return "u8 " + array + ";";
    if (shape->parts.size() == 1) return declare(shape->parts[0], array);
    std::string labels;
    std::string options;
    for (std::size_t index = 0; index < shape->parts.size(); ++index) {
        const std::string name = "form" + std::to_string(index);
        labels += name + ", ";
        options += declare(shape->parts[index], name) + " ";
    }
    return "struct { enum : u32 { " + labels + "} form; variant <form> { " + options + "} value; } " + array +
           ";";
}

/// Whether TSDL takes `name` as it is, and readers show it so.
bool needs_no_escape(std::string_view name) {
    // The keywords, and the types that the export declares.
    constexpr std::string_view reserved[] = {
        "align",   "callsite", "char",    "clock",          "const",  "double",  "enum",
        "env",     "event",    "float",   "floating_point", "int",    "integer", "long",
        "short",   "signed",   "stream",  "string",         "struct", "trace",   "typealias",
        "typedef", "unsigned", "variant", "void",           "f32",    "f64",     "moment",
        "u8",      "u32",      "u64"};
    return std::isalpha(static_cast<unsigned char>(name.front())) && std::ranges::count(reserved, name) == 0;
}

/// The identifiers of a structure's members. One underscore before a name lets it be a keyword or start with
/// a digit, and readers remove it (section 4.2.1). But babeltrace2 compares each identifier with the names
/// before it, and so refuses `_x` after a member that is shown as `_x`.
class MemberNames {
public:
    MemberNames(const Members& members, bool is_context) : shown_(members.size()) {
        // Names that can stay as they are come first, so that no changed one takes their place.
        std::vector<std::pair<std::size_t, std::string>> changed;
        for (std::size_t index = 0; index < members.size(); ++index) {
            const std::string_view wanted = is_context ? context_name(members, index) : members[index].first;
            std::string name(wanted.empty() ? "_" : wanted);
            std::ranges::replace_if(name, [](unsigned char letter) { return !std::isalnum(letter); }, '_');
            const bool follows_escaped = taken_.contains('_' + name);
            if (name == wanted && (!follows_escaped || needs_no_escape(name)) && taken_.insert(name).second) {
                shown_[index] = {name, !follows_escaped};
            } else {
                changed.emplace_back(index, name);
            }
        }
        for (const auto& [index, name] : changed) {
            shown_[index] = {take_free(name), true};
        }
    }

    std::string identifier(std::size_t index) const {
        return (shown_[index].is_escaped ? "_" : "") + shown_[index].name;
    }

    /// Returns the identifier of a length for that member.
    std::string add_length(std::size_t index) {
        return '_' + take_free('_' + shown_[index].name + "_length");
    }

private:
    struct Shown {
        std::string name;
        bool is_escaped = true;
    };

    /// The event's own IDs come first. They have a second name, and leave the first to a field that has it.
    static std::string_view context_name(const Members& members, std::size_t index) {
        const std::string_view name = members[index].first;
        if (name != "pid" && name != "tid") return name;
        const std::string_view other = name == "pid" ? "vpid" : "vtid";
        const auto follows = [&](std::string_view wanted) {
            return std::ranges::count(std::span(members).subspan(index + 1), wanted,
                                      &Members::value_type::first) != 0;
        };
        return follows(name) && !follows(other) ? other : name;
    }

    std::string take_free(std::string name) {
        while (taken_.contains(name) || taken_.contains('_' + name) ||
               (name.starts_with('_') && taken_.contains(name.substr(1)))) {
            name += '_';
        }
        return *taken_.insert(name).first;
    }

    std::vector<Shown> shown_;
    std::set<std::string> taken_;
};

Shape::Length length_of(const Member& member, const Member* previous, bool is_context) {
    const Value& value = member.value;
    if (is_context || value.kind() != Kind::array ||
        (value.type().length != 0 && value.type().length == value.size()))
        return Shape::Length::fixed;
    // Before an array, a name like `_NAME_length_` is hidden as an added length.
    const bool is_counted = previous && !(previous->name.starts_with('_') && previous->name.ends_with('_')) &&
                            previous->value.kind() == Kind::unsigned_integer &&
                            previous->value.as_unsigned() == value.size() &&
                            previous->value.type().labels.empty() &&
                            (previous->name.find("len") != std::string_view::npos ||
                             previous->name.find("count") != std::string_view::npos);
    return is_counted ? Shape::Length::previous : Shape::Length::added;
}

/// How many of an array's first elements show all its shapes. Packed elements are all alike.
std::size_t differing_elements(const Value& array) {
    return array.type().stride != 0 ? std::min<std::size_t>(array.size(), 1) : array.size();
}

}  // namespace

bool surely_has_parts(const Member& member, const Member* previous, const Shape& shape) {
    const Value& value = member.value;
    if (value.kind() == Kind::structure) {
        for (std::size_t index = 0; index < value.size(); ++index) {
            const Member part{"", member_of(value, index)};
            if (part.value.kind() == Kind::array || !surely_has(part, nullptr, *shape.parts[index]))
                return false;
        }
        return true;
    }
    if (shape.length != length_of(member, previous, shape.is_in_context) ||
        (shape.length == Shape::Length::fixed && shape.fixed_length != value.size()) ||
        shape.parts.size() != std::min<std::size_t>(value.size(), 1))
        return false;
    for (std::size_t index = 0; index < differing_elements(value); ++index) {
        const Member element{"", value[index]};
        if (element.value.kind() == Kind::array || !surely_has(element, nullptr, *shape.parts[0]))
            return false;
    }
    return true;
}

std::string tsdl_string(std::string_view text) {
    std::string repaired;
    std::string quoted = "\"";
    for (const char letter : as_utf8(text, repaired)) {
        if (letter == '"' || letter == '\\') quoted += '\\';
        const auto code = static_cast<unsigned char>(letter);
        quoted += code >= ' ' ? std::string(1, letter)
                              : "\\0" + std::to_string(code / 8) + std::to_string(code % 8);
    }
    return quoted + '"';
}

std::string declare_structure(const Members& members, bool is_context) {
    MemberNames names(members, is_context);
    std::string text = "struct { ";
    std::string previous;
    for (std::size_t index = 0; index < members.size(); ++index) {
        const Shape* shape = members[index].second;
        if (shape->length == Shape::Length::added) {
            previous = names.add_length(index);
            text += "u32 " + previous + "; ";
        }
        text += declare(shape, names.identifier(index), previous) + " ";
        previous = names.identifier(index);
    }
    return text + "}";
}

const Shape* Shapes::of_member(const Member& member, const Member* previous, bool is_context) {
    return of(member.value, is_context, length_of(member, previous, is_context));
}

const Shape* Shapes::of(const Value& value, bool is_context, Shape::Length length) {
    Shape shape{.type = value ? &value.type() : nullptr, .length = length, .is_in_context = is_context};
    shape.is_empty_text = is_empty_text(value);
    if (value.kind() == Kind::structure) {
        Member previous;
        for (std::size_t index = 0; index < value.size(); ++index) {
            const Member member{value.type().fields[index].name, member_of(value, index)};
            shape.parts.push_back(of_member(member, &previous, is_context));
            previous = member;
        }
    } else if (value.kind() == Kind::array) {
        if (length == Shape::Length::fixed) shape.fixed_length = value.size();
        for (std::size_t index = 0; index < differing_elements(value); ++index) {
            const Shape* element = of(value[index], is_context);
            if (std::ranges::count(shape.parts, element) == 0) shape.parts.push_back(element);
        }
    }
    const std::lock_guard lock(mutex_);
    return &*shapes_.insert(std::move(shape)).first;
}

char* Shapes::write_other(TextBuffer& buffer, char* out, const Shape& shape, const Value& value) {
    out = buffer.room(out);
    switch (value.kind()) {
        case Kind::boolean:
            return put_integer(out, value.as_unsigned() != 0, 1);
        case Kind::real:
            if (value.type().bits != 32) return put_integer(out, value.as_unsigned(), 8);
            return put_integer(out, std::bit_cast<std::uint32_t>(static_cast<float>(value.as_real())), 4);
        case Kind::text: {
            const std::string_view text = value.as_text().substr(0, value.as_text().find('\0'));
            out = buffer.room(out, text.size());
            return put_integer(text.empty() ? out : put(out, text), 0, 1);
        }
        case Kind::structure:
            for (std::size_t index = 0; index < value.size(); ++index) {
                out = write(buffer, out, *shape.parts[index], member_of(value, index));
            }
            return out;
        default:
            if (shape.length == Shape::Length::added) out = put_integer(out, value.size(), 4);
            for (std::size_t index = 0; index < value.size(); ++index) {
                auto form = shape.parts.begin();
                if (shape.parts.size() > 1) {
                    form = std::ranges::find(shape.parts, of(value[index], shape.is_in_context));
                    out = put_integer(buffer.room(out),
                                      static_cast<std::uint64_t>(form - shape.parts.begin()), 4);
                }
                out = write(buffer, out, **form, value[index]);
            }
            return out;
    }
}

}  // namespace braid::output
