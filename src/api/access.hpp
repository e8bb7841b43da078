#pragma once

#include <braid/timeline.hpp>

#include "timeline/catalog.hpp"

namespace braid {

/// What a FieldHandle points to.
struct BoundField {
    const timeline::Catalog& catalog;
    std::string event_name;
    std::string field_name;
    /// By class index.
    std::vector<const timeline::Field*> fields;

    /// Some formats declare classes as they are read.
    void catch_up() {
        while (fields.size() < catalog.classes().size()) {
            const timeline::EventClass& event_class = catalog.classes()[fields.size()];
            const auto index =
                event_class.name == event_name ? event_class.type->find(field_name) : std::nullopt;
            fields.push_back(index ? &event_class.fields()[*index] : nullptr);
        }
    }
};

/// The public classes hold the internal ones opaquely, so that those can change.
struct TimelineAccess {
    static_assert(sizeof(timeline::Value) <= sizeof(Value::state_));

    static void set(Value& value, const timeline::Value& inner) {
        std::memcpy(value.state_, &inner, sizeof inner);
    }
    static Value wrap(const timeline::Value& inner) {
        Value value;
        set(value, inner);
        return value;
    }
    static timeline::Value inner(const Value& value) {
        timeline::Value result;
        std::memcpy(static_cast<void*>(&result), value.state_, sizeof result);
        return result;
    }

    static Event blank_event() { return {}; }
    static void set(Event& event, const timeline::Event* inner) { event.state_ = inner; }
    static const timeline::Event& inner(const Event& event) {
        return *static_cast<const timeline::Event*>(event.state_);
    }

    static const timeline::Catalog& catalog(Timeline& timeline);
    static const TimelineOptions::State& inner(const TimelineOptions& options);

    static FieldHandle wrap(BoundField* inner) {
        FieldHandle handle;
        handle.state_ = inner;
        return handle;
    }
    static BoundField* inner(FieldHandle handle) { return static_cast<BoundField*>(handle.state_); }
};

}  // namespace braid
