#include "symbols/declarations.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "base/hash.hpp"
#include "symbols/declaration_key.hpp"
#include "symbols/demangle.hpp"

namespace braid::symbols {
namespace {

/// A damaged file may nest without end, or in a circle.
constexpr int most_scopes = 64;

/// The units that `dwz` makes have no language.
bool may_be_cpp(Dwarf_Word language) {
    constexpr Dwarf_Word cpp_17 = 0x2a;
    constexpr Dwarf_Word cpp_20 = 0x2b;
    return language == 0 || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 || language == cpp_17 ||
           language == cpp_20;
}

bool names_a_scope(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

}  // namespace

Dwarf_Die Declarations::declaration_of(const Dwarf_Die& entry) const {
    return dwarf_.follow(dwarf_.follow(entry, DW_AT_abstract_origin), DW_AT_specification);
}

Dwarf_Die Declarations::unit_of(const Dwarf_Die& entry) const {
    Dwarf_Die unit{};
    dwarf_.libdw.dwarf_cu_die(entry.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
    return unit;
}

void Declarations::read_scopes(Dwarf_Die& holder, const Dwarf_Die* scope, int depth) {
    const Libdw& libdw = dwarf_.libdw;
    Dwarf_Die entry;
    if (depth == most_scopes || libdw.dwarf_child(&holder, &entry) != 0) return;
    do {
        const int tag = libdw.dwarf_tag(&entry);
        if (names_a_scope(tag)) {
            if (scope) scopes_.emplace(entry.addr, *scope);
            read_scopes(entry, &entry, depth + 1);
        } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_module || tag == DW_TAG_try_block ||
                   tag == DW_TAG_catch_block) {
            read_scopes(entry, scope, depth + 1);
        }
    } while (libdw.dwarf_siblingof(&entry, &entry) == 0);
}

const Dwarf_Die* Declarations::scope_of(const Dwarf_Die& entry) {
    // With `-flto` or `dwz`, it is in another unit than the code.
    const Dwarf_Die declaration = declaration_of(entry);
    if (read_units_.insert(declaration.cu).second) {
        Dwarf_Die unit = unit_of(declaration);
        if (may_be_cpp(dwarf_.number(unit, DW_AT_language))) read_scopes(unit, nullptr, 0);
    }
    const auto found = scopes_.find(declaration.addr);
    return found == scopes_.end() ? nullptr : &found->second;
}

std::string Declarations::name_of_scope(Dwarf_Die& scope) const {
    const Libdw& libdw = dwarf_.libdw;
    if (const char* name = dwarf_.text(scope, DW_AT_name)) return name;
    if (libdw.dwarf_tag(&scope) == DW_TAG_namespace) return "(anonymous namespace)";
    bool is_lambda = false;
    Dwarf_Die member;
    for (int status = libdw.dwarf_child(&scope, &member); status == 0 && !is_lambda;
         status = libdw.dwarf_siblingof(&member, &member)) {
        const char* name = dwarf_.text(member, DW_AT_name);
        is_lambda = name && std::string_view(name).starts_with("operator()");
    }
    return fmt::format("{{{} at {}:{}}}", is_lambda ? "lambda" : "unnamed type",
                       dwarf_.number(scope, DW_AT_decl_line), dwarf_.number(scope, DW_AT_decl_column));
}

std::string Declarations::prefix_of(const Dwarf_Die& function) {
    std::string prefix;
    const Dwarf_Die* outer = scope_of(function);
    for (int count = 0; outer && count < most_scopes; ++count, outer = scope_of(*outer)) {
        Dwarf_Die scope = *outer;
        const bool is_function = dwarf_.libdw.dwarf_tag(&scope) == DW_TAG_subprogram;
        if (const char* linker_name = is_function ? dwarf_.linkage_name(scope) : nullptr)
            return demangle(linker_name, {}).append("::").append(prefix);
        prefix.insert(0, name_of_scope(scope) + "::");
    }
    return prefix;
}

std::uint64_t Declarations::key_of(const Dwarf_Die& function, std::string_view name) const {
    const Libdw& libdw = dwarf_.libdw;
    Dwarf_Die declaration = declaration_of(function);
    Dwarf_Die unit = unit_of(declaration);
    const Dwarf_Word line = dwarf_.number(declaration, DW_AT_decl_line);
    // A header's static function is the same in every unit, but a template over a unit's own types is not.
    const bool is_units_own = line == 0 || name.find("<lambda") != std::string_view::npos ||
                              name.find("(anonymous namespace)") != std::string_view::npos;
    Dwarf_Files* files = nullptr;
    const char* file =
        is_units_own || libdw.dwarf_getsrcfiles(&unit, &files, nullptr) != 0
            ? nullptr
            : libdw.dwarf_filesrc(files, dwarf_.number(declaration, DW_AT_decl_file), nullptr, nullptr);
    if (file) {
        const std::filesystem::path path = dwarf_.path_of(unit, file);
        return declaration_key(stable_hash(fmt::format("{}:{}", line, path.lexically_normal().string())));
    }
    // With `-gsplit-dwarf`, offsets begin anew in each unit.
    const char* unit_name = dwarf_.text(unit, DW_AT_name);
    return declaration_key(
        stable_hash(fmt::format("{}+{}", libdw.dwarf_dieoffset(&declaration), unit_name ? unit_name : "")));
}

}  // namespace braid::symbols
