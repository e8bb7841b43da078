#include "symbols/demangle.hpp"

// Otherwise libiberty declares this function again, and differently from the C library.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <cstdlib>
#include <memory>

namespace braid::symbols {
namespace {

bool is_ada_name(std::string_view name, Languages languages) {
    return languages.ada && (name.starts_with("_ada_") ||
                             (!name.starts_with('_') && name.find("__") != std::string_view::npos));
}

/// Null if it is not mangled. The caller frees it.
char* demangle_unversioned(const std::string& name, Languages languages) {
    constexpr int options = DMGL_PARAMS | DMGL_ANSI;
    if (is_ada_name(name, languages)) return ada_demangle(name.c_str(), options);
    if (name.starts_with("_D")) return dlang_demangle(name.c_str(), options);
    // Rust's older names are valid in C++ too.
    if (char* rust = rust_demangle(name.c_str(), options)) return rust;
    if (!name.starts_with("_Z")) return nullptr;
    // Only Java gives the return type of a plain method, after a `J`.
    if (languages.java && name.find("EJ") != std::string::npos) return java_demangle_v3(name.c_str());
    return cplus_demangle_v3(name.c_str(), options);
}

}  // namespace

void Languages::see(std::string_view linker_name) {
    ada |= linker_name.starts_with("__gnat_");
    java |= linker_name.starts_with("_Jv_");
}

bool may_be_mangled(std::string_view linker_name, Languages languages) {
    return linker_name.starts_with("_Z") || linker_name.starts_with("_R") || linker_name.starts_with("_D") ||
           is_ada_name(linker_name, languages);
}

std::string demangle(std::string_view linker_name, Languages languages) {
    if (!may_be_mangled(linker_name, languages)) return std::string(linker_name);
    const std::string name(linker_name.substr(0, linker_name.find('@')));
    const std::unique_ptr<char, decltype(&std::free)> plain(demangle_unversioned(name, languages), std::free);
    // What is not Ada's comes back in angle brackets.
    if (!plain || (is_ada_name(name, languages) && *plain == '<')) return std::string(linker_name);
    return std::string(plain.get()).append(linker_name.substr(name.size()));
}

}  // namespace braid::symbols
