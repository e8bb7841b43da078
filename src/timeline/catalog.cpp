#include "timeline/catalog.hpp"

namespace braid::timeline {

Catalog::Catalog() {
    add_class("braid:lost", {Field::stored("count", &types::u64, 0)}, Role::lost);
}

const Type* Catalog::add_type(Type type) {
    return &types_.emplace_back(std::move(type));
}

EventClass* Catalog::add_class(std::string name, std::vector<Field> fields, Role role) {
    classes_.push_back({.name = std::move(name),
                        .type = add_type({.kind = Kind::structure, .fields = std::move(fields)}),
                        .role = role,
                        .index = static_cast<std::uint32_t>(classes_.size())});
    return &classes_.back();
}

const std::string* Catalog::intern(std::string_view text) {
    const auto found = names_.find(text);
    return &*(found != names_.end() ? found : names_.emplace(text).first);
}

}  // namespace braid::timeline
