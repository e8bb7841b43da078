// The events that formats/capture/firmware makes of a Cortex-M's ITM, DWT and exceptions. They are bound by
// name, so that they mean the same in a CTF export.

#include "timeline/producers/cortex_m.hpp"

namespace braid::timeline::producers {
namespace {

constexpr std::string_view exception_prefix = "exception:";

template <char comparator>
Meaning::Variant bind_watchpoint(const Type& in) {
    static constexpr char name[] = {'w', 'a', 't', 'c', 'h', 'p', 'o', 'i', 'n', 't', comparator};
    return meaning::Counter{{name, sizeof name}, {in, "value"}};
}

}  // namespace

Binding bind_cortex_m(const EventClass& event_class) {
    using namespace meaning;
    using Variant = Meaning::Variant;
    static constexpr Entry table[] = {
        {line_event, "text", [](const Type& in) -> Variant { return Mark{{in, "text"}}; }},
        {"dwt:sample", "", [](const Type& in) -> Variant { return Sample(in); }},
        {"dwt:watchpoint0", "value", bind_watchpoint<'0'>},
        {"dwt:watchpoint1", "value", bind_watchpoint<'1'>},
        {"dwt:watchpoint2", "value", bind_watchpoint<'2'>},
        {"dwt:watchpoint3", "value", bind_watchpoint<'3'>},
    };
    std::string_view name = event_class.name;
    if (!name.starts_with(exception_prefix)) return look_up(table, event_class);
    name.remove_prefix(exception_prefix.size());
    const std::string_view subject = name.substr(0, name.rfind(':'));
    if (name.ends_with(":begin")) return ScopeBegin{subject};
    if (name.ends_with(":end")) return ScopeEnd{subject};
    return std::nullopt;
}

bool begins_exception(const EventClass& event_class) {
    return event_class.name.starts_with(exception_prefix) && event_class.meaning->is<meaning::ScopeBegin>();
}

bool is_watchpoint(const EventClass& event_class) {
    return event_class.name.starts_with("dwt:watchpoint") && event_class.meaning->is<meaning::Counter>();
}

}  // namespace braid::timeline::producers
