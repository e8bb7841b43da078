#pragma once

#include "timeline/catalog.hpp"

namespace braid::timeline {

/// A class whose fields are all stored values, in this order.
inline const EventClass* add_stored_class(
    Catalog& catalog, std::string_view name, Role role,
    std::initializer_list<std::pair<const char*, const Type*>> members) {
    std::vector<Field> fields;
    for (const auto& [member, type] : members) {
        fields.push_back(Field::stored(member, type, fields.size()));
    }
    return catalog.add_class(std::string(name), std::move(fields), role);
}

}  // namespace braid::timeline
