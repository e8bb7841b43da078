#pragma once

#include <deque>
#include <set>

#include "timeline/event.hpp"

namespace braid::timeline {

/// Owns the types, event classes and names of one timeline. What it returns lasts as long as it does.
/// Sources declare their classes when they are opened, so that a filter can be checked before reading.
class Catalog {
public:
    Catalog();
    Catalog(const Catalog&) = delete;
    Catalog& operator=(const Catalog&) = delete;

    const Type* add_type(Type type);
    EventClass* add_class(std::string name, std::vector<Field> fields, Role role = Role::event);
    const std::string* intern(std::string_view text);

    const std::deque<EventClass>& classes() const { return classes_; }
    const EventClass* lost_class() const { return &classes_.front(); }

private:
    std::deque<Type> types_;
    std::deque<EventClass> classes_;
    std::set<std::string, std::less<>> names_;
};

}  // namespace braid::timeline
