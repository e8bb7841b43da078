#include "formats/ctf/references.hpp"

#include <algorithm>
#include <ranges>

#include "base/error.hpp"

namespace braid::ctf {
namespace {

void collect_integers(const Declaration& type, std::set<const Declaration*>& integers) {
    if (type.is_integer()) integers.insert(&type);
    for (const Declaration& child : type.children) {
        collect_integers(child, integers);
    }
}

}  // namespace

void ReferenceResolver::resolve(Scope scope, Declaration& root) {
    scope_ = scope;
    roots_[static_cast<std::size_t>(scope)] = &root;
    enclosing_.clear();
    unread_.clear();
    collect_integers(root, unread_);
    visit(root);
}

void ReferenceResolver::visit(Declaration& type) {
    unread_.erase(&type);
    if (type.reference) {
        bind(type);
    } else if (type.shape == Declaration::Shape::variant) {
        throw Error("the variant '" + type.name + "' has no selector");
    }
    const bool is_structure = type.shape == Declaration::Shape::structure;
    if (is_structure) enclosing_.push_back(&type);
    for (Declaration& child : type.children) {
        visit(child);
    }
    if (is_structure) enclosing_.pop_back();
}

void ReferenceResolver::bind(Declaration& user) {
    Reference& reference = *user.reference;
    const std::vector<Declaration*> sources = find(reference);
    if (sources.empty()) {
        throw Error("'" + user.name + "' depends on '" +
                    (reference.path.empty() ? "" : reference.path.back()) +
                    "', which is not an integer that comes before it");
    }
    const auto [known, is_new] = registers_.try_emplace({scope_, sources}, register_count());
    reference.source_register = known->second;
    for (Declaration* source : sources) {
        if (is_new) source->targets.push_back(reference.source_register);
    }
    if (user.shape == Declaration::Shape::optional && user.children.front().chosen_by.empty()) {
        user.children.front().chosen_by.push_back({"", 1, ~std::uint64_t{0}});
    }
    if (user.shape == Declaration::Shape::variant && major_version_ == 1)
        choose_by_name(user, sources.front()->labels);
}

/// TSDL chooses the option that has the label's name.
void ReferenceResolver::choose_by_name(Declaration& variant, const std::vector<timeline::Label>& labels) {
    budget_.add_steps(2 * variant.children.size() * labels.size());
    std::set<std::string_view> options;
    for (const Declaration& option : variant.children) {
        options.insert(option.name);
    }
    for (Declaration& option : variant.children) {
        const bool exact = std::ranges::count(labels, option.name, &timeline::Label::name) != 0;
        for (const timeline::Label& label : labels) {
            if (exact ? label.name == option.name
                      : same_name(option.name, label.name) && !options.contains(label.name)) {
                budget_.add_steps(2 * sizeof label);
                option.chosen_by.push_back({"", label.lowest, label.highest});
            }
        }
    }
}

std::vector<Declaration*> ReferenceResolver::find(const Reference& reference) const {
    std::vector<Declaration*> found;
    const std::span<const std::string> path = reference.path;
    if (reference.origin) {
        if (*reference.origin > scope_ || reference.parent_steps != 0) return {};
        follow(*roots_[static_cast<std::size_t>(*reference.origin)], path, found);
    } else if (major_version_ == 2) {
        if (reference.parent_steps < enclosing_.size())
            follow(*enclosing_[enclosing_.size() - 1 - reference.parent_steps], path, found);
    } else {
        for (Declaration* structure : std::views::reverse(enclosing_)) {
            budget_.add_steps(structure->children.size());
            const bool meant =
                reference.anchor == 0 ||
                std::ranges::count(structure->children, reference.anchor, &Declaration::serial);
            if (meant && found.empty()) follow(*structure, path, found);
        }
        // Earlier scopes should be named in full, but writers rely on their being searched.
        for (auto scope = static_cast<std::size_t>(scope_); scope > 0 && found.empty(); --scope) {
            follow(*roots_[scope - 1], path, found);
        }
    }
    return found;
}

void ReferenceResolver::follow(Declaration& type, std::span<const std::string> path,
                               std::vector<Declaration*>& found) const {
    using enum Declaration::Shape;
    budget_.add_steps(type.children.size());
    if (type.is_integer()) {
        if (!path.empty() || unread_.contains(&type)) return;
        budget_.add_steps(sizeof(void*));
        found.push_back(&type);
    } else if (type.shape == structure || (type.shape == variant && major_version_ == 1)) {
        if (path.empty()) return;
        auto member = std::ranges::find(type.children, path.front(), &Declaration::name);
        if (member == type.children.end()) {
            member = std::ranges::find_if(
                type.children, [&](const Declaration& child) { return same_name(child.name, path.front()); });
        }
        if (member != type.children.end()) follow(*member, path.subspan(1), found);
    } else if (type.shape != array || !path.empty()) {
        // A path passes through whichever element or option is current, but an array is no integer.
        for (Declaration& child : type.children) {
            follow(child, path, found);
        }
    }
}

bool ReferenceResolver::same_name(std::string_view declared, std::string_view wanted) const {
    if (major_version_ == 1 && declared.starts_with('_')) declared.remove_prefix(1);
    return declared == wanted;
}

}  // namespace braid::ctf
