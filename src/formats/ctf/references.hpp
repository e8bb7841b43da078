#pragma once

#include "formats/ctf/metadata.hpp"

namespace braid::ctf {

/// Gives each length and selector a register, which the integers that it refers to then fill.
class ReferenceResolver {
public:
    explicit ReferenceResolver(Metadata& metadata)
        : major_version_(metadata.major_version), budget_(metadata.budget) {}

    /// Makes `root` the current declaration of `scope`, for this and later scopes to refer to.
    /// Throws Error if a reference in it leads nowhere.
    void resolve(Scope scope, Declaration& root);

    std::uint32_t register_count() const { return registers::first_free + registers_.size(); }

private:
    void visit(Declaration& type);
    void bind(Declaration& user);
    void choose_by_name(Declaration& variant, const std::vector<timeline::Label>& labels);
    std::vector<Declaration*> find(const Reference& reference) const;
    void follow(Declaration& type, std::span<const std::string> path, std::vector<Declaration*>& found) const;
    bool same_name(std::string_view declared, std::string_view wanted) const;

    int major_version_;
    Budget& budget_;
    std::array<Declaration*, 6> roots_{};
    Scope scope_ = Scope::packet_header;
    /// The structures around the declaration being visited, outermost first.
    std::vector<Declaration*> enclosing_;
    /// The integers of this scope that come later, and so cannot be referred to yet.
    std::set<const Declaration*> unread_;
    /// References to the same integers share a register, but only within one kind of scope: a plain event
    /// header is read without filling its selector's.
    std::map<std::pair<Scope, std::vector<Declaration*>>, std::uint32_t> registers_;
};

}  // namespace braid::ctf
