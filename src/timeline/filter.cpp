#include "timeline/filter.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace braid::timeline {
namespace {

bool matches(const std::string& glob, const EventClass& event_class) {
    return glob == event_class.name || fnmatch(glob.c_str(), event_class.name.c_str(), 0) == 0 ||
           fnmatch(glob.c_str(), std::string(name_without_end(event_class)).c_str(), 0) == 0;
}

}  // namespace

std::string_view name_without_end(const EventClass& event_class) {
    const std::string_view name = event_class.name;
    const bool is_end = event_class.role >= Role::span_begin && event_class.role <= Role::async_end;
    return is_end ? name.substr(0, name.rfind(':')) : name;
}

Filter::Filter(FilterOptions options) : options_(std::move(options)) {
    if (options_.where) expression_ = parse_expression(*options_.where);
}

std::vector<std::string> Filter::check(const Catalog& catalog) const {
    std::vector<std::string> unmatched = options_.names;
    std::vector<const EventClass*> selected;
    for (const EventClass& event_class : catalog.classes()) {
        std::erase_if(unmatched, [&](const std::string& glob) { return matches(glob, event_class); });
        if (selects(event_class)) selected.push_back(&event_class);
    }
    if (expression_ && !selected.empty()) check_fields(*options_.where, *expression_, selected);
    return unmatched;
}

bool Filter::selects(const EventClass& event_class) const {
    if (!has_globs()) return !options_.hide_bookkeeping || event_class.role != Role::bookkeeping;
    return std::ranges::any_of(options_.names, [&](auto& glob) { return matches(glob, event_class); });
}

const Filter::Rule& Filter::add_rule(const EventClass& event_class) {
    if (event_class.index >= rules_.size()) rules_.resize(event_class.index + 1);
    Rule& rule = rules_[event_class.index];
    const bool is_loss = event_class.role == Role::lost;
    rule.known = true;
    rule.selected = is_loss || selects(event_class);
    if (expression_ && !is_loss) rule.condition.emplace(*expression_, event_class);
    return rule;
}

std::span<const Event* const> Filter::select(std::span<const Event> events) {
    if (selected_.size() < events.size()) selected_.resize(events.size());
    const Event** out = selected_.data();
    const EventClass* current = nullptr;
    const Rule* rule = nullptr;
    for (const Event& event : events) {
        if (event.event_class != current) {
            current = event.event_class;
            const bool known = current->index < rules_.size() && rules_[current->index].known;
            rule = known ? &rules_[current->index] : &add_rule(*current);
        }
        if (rule->selected && (!rule->condition || rule->condition->holds(event))) *out++ = &event;
    }
    return {selected_.data(), out};
}

}  // namespace braid::timeline
