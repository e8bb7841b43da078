#pragma once

#include <deque>
#include <unordered_set>

#include "timeline/meaning.hpp"

namespace braid::timeline {

/// Owns the types, event classes and names of one timeline. What it returns lasts as long as it does.
/// Sources declare their classes when they are opened, so that a filter can be checked before reading.
class Catalog {
public:
    Catalog();
    Catalog(const Catalog&) = delete;
    Catalog& operator=(const Catalog&) = delete;

    const Type* add_type(Type type);
    /// Binds its meaning too.
    EventClass* add_class(std::string name, std::vector<Field> fields, Role role = Role::event,
                          const Unnamed& unnamed = {});
    /// Call this once a trace has declared its classes, with the index of the first. It settles the meanings
    /// that depend on which other events the trace has.
    void finish_trace(std::size_t first_class);
    /// Makes each event of a tracepoint a sample as well, which `fields` describe.
    void add_profile(const EventClass& tracepoint, std::vector<Field> fields);

    /// Has the tracker give the events of `bare` the class `named`; see Unnamed.
    void name_functions(const EventClass& bare, const EventClass& named);
    /// For the classes from `first` up to `last`, and those that `name_functions` has given them.
    void allow_bundles(std::size_t first, std::size_t last);
    /// A class like `model`, whose own catalog must outlive this one.
    EventClass* adopt_class(const EventClass& model);
    const std::string* intern(std::string_view text);

    const std::deque<EventClass>& classes() const { return classes_; }
    const EventClass* lost_class() const { return &classes_[0]; }
    const EventClass* gap_class() const { return &classes_[1]; }
    const EventClass* bundle_class() const { return &classes_[2]; }

private:
    struct TextHash : std::hash<std::string_view> {
        using is_transparent = void;
    };

    std::deque<Type> types_;
    std::deque<EventClass> classes_;
    /// By class index.
    std::deque<Meaning> meanings_;
    std::unordered_set<std::string, TextHash, std::equal_to<>> names_;
};

}  // namespace braid::timeline
