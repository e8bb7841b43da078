#pragma once

#include <unordered_map>
#include <unordered_set>

#include "symbols/dwarf_file.hpp"

namespace braid::symbols {

/// Names functions, and tells them apart, by where they are declared. GCC gives no linker's name to a lambda,
/// or to any other inlined function that only its own source file can see.
class Declarations {
public:
    /// It must outlive this.
    explicit Declarations(const DwarfFile& dwarf) : dwarf_(dwarf) {}

    /// What qualifies the name of a C++ function, such as `outer::Inner::`.
    std::string prefix_of(const Dwarf_Die& function);
    /// See declaration_key. `name` is the function's whole name.
    std::uint64_t key_of(const Dwarf_Die& function, std::string_view name) const;

private:
    Dwarf_Die declaration_of(const Dwarf_Die& entry) const;
    Dwarf_Die unit_of(const Dwarf_Die& entry) const;
    void read_scopes(Dwarf_Die& holder, const Dwarf_Die* scope, int depth);
    const Dwarf_Die* scope_of(const Dwarf_Die& entry);
    std::string name_of_scope(Dwarf_Die& scope) const;

    const DwarfFile& dwarf_;
    std::unordered_set<const Dwarf_CU*> read_units_;
    /// The namespace, class or function that each of those is in.
    std::unordered_map<const void*, Dwarf_Die> scopes_;
};

}  // namespace braid::symbols
