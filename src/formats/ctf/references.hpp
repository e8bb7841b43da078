#pragma once

#include "formats/ctf/metadata.hpp"

namespace braid::ctf {

/// Gives each length and selector a register, which the integers that it refers to then fill.
class ReferenceResolver {
public:
    explicit ReferenceResolver(int major_version) : major_version_(major_version) {}

    /// Makes `root` the current declaration of `scope`, for this and later scopes to refer to.
    /// Throws Error if a reference in it leads nowhere.
    void resolve(Scope scope, Declaration& root);

    std::uint32_t register_count() const { return next_register_; }

private:
    void visit(Declaration& type);
    void bind(Declaration& user);
    std::vector<Declaration*> find(const Reference& reference) const;
    void follow(Declaration& type, std::span<const std::string> path, std::vector<Declaration*>& found) const;
    bool same_name(std::string_view declared, std::string_view wanted) const;

    int major_version_;
    std::array<Declaration*, 6> roots_{};
    Scope scope_ = Scope::packet_header;
    /// The structures around the declaration being visited, outermost first.
    std::vector<Declaration*> enclosing_;
    /// The integers of this scope that come later, and so cannot be referred to yet.
    std::set<const Declaration*> unread_;
    std::uint32_t next_register_ = registers::first_free;
};

}  // namespace braid::ctf
