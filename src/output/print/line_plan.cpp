#include "output/print/line_plan.hpp"

#include <algorithm>

#include "base/escape.hpp"
#include "timeline/meaning.hpp"

namespace braid::output {
namespace {

std::string title_of(const timeline::EventClass& event_class) {
    using enum timeline::Role;
    const std::string_view name = event_class.name_without_end();
    std::string own_name = terminal_text(name.substr(name.find(':') + 1));
    switch (event_class.role) {
        case span_begin:
            return own_name + " {";
        case span_end:
            return "} " + own_name;
        case function_begin:
            return "function {";
        case function_end:
            return "} function";
        case async_begin:
            return own_name + " begins";
        case async_end:
            return own_name + " ends";
        case cpu_switch:
            return "";
        case counter:
            return own_name;
        case mark:
            return "mark";
        default:
            return terminal_text(name);
    }
}

std::string_view colour_of(const timeline::EventClass& event_class) {
    using enum timeline::Role;
    if (event_class.role == lost) return "\x1b[1;31m";
    if (event_class.is_derived) return Paint::dim;
    if (event_class.role <= sample) return "\x1b[1m";
    return event_class.role >= counter ? "\x1b[1;35m" : "\x1b[1;36m";
}

/// What the line shows in another way: the thread's name, a switch's kind, or the length of a sequence.
bool is_redundant(const timeline::EventClass& event_class, const timeline::Field& field) {
    const std::string_view name = field.name;
    if (field.use == timeline::Field::Use::context && name == "procname") return true;
    if (event_class.role == timeline::Role::cpu_switch) return name == "direction" || name == "preempted";
    if (event_class.meaning->is<timeline::meaning::DecodedCall>()) return name == "binary" || name == "depth";
    return name.size() > 8 && name.starts_with('_') && name.ends_with("_length") &&
           event_class.type->find(name.substr(1, name.size() - 8));
}

}  // namespace

std::size_t shown_width(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

LinePlan::LinePlan(const timeline::EventClass& event_class, Paint paint) : colour(colour_of(event_class)) {
    using enum timeline::Role;
    const std::string words = title_of(event_class);
    title = Snippet(paint(colour, words));
    title_width = shown_width(words);
    is_switch = event_class.meaning->is<timeline::meaning::SwitchRecord>();
    const timeline::Role role = event_class.role;
    for (const timeline::Field& field : event_class.fields()) {
        if (field.use == timeline::Field::Use::hidden || is_redundant(event_class, field)) continue;
        if ((role == function_begin || role == function_end) && field.name == "function" &&
            field.type->kind == timeline::Kind::text) {
            function = &field;
            continue;
        }
        const std::string label =
            role == counter && field.name == "value" ? "= " : terminal_text(field.name) + "=";
        fields.emplace_back(&field, Snippet(" " + paint(Paint::dim, label)));
    }
}

}  // namespace braid::output
