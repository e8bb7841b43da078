#pragma once

#include "timeline/catalog.hpp"

namespace braid::timeline {

struct StoredMember {
    std::string_view name;
    const Type* type;
    Field::Use use = Field::Use::payload;
};

/// A class whose fields are all stored values, in this order.
inline const EventClass* add_stored_class(Catalog& catalog, std::string_view name, Role role,
                                          std::initializer_list<StoredMember> members) {
    std::vector<Field> fields;
    for (const auto& [member, type, use] : members) {
        fields.push_back(Field::stored(std::string(member), type, fields.size(), use));
    }
    return catalog.add_class(std::string(name), std::move(fields), role);
}

}  // namespace braid::timeline
