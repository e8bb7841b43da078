#pragma once

#include <string>
#include <string_view>

namespace braid::symbols {

/// The languages whose names look like another's, so that only the rest of the file can tell.
struct Languages {
    bool ada = false;
    bool java = false;

    /// Learns from the name of any symbol, defined or not.
    void see(std::string_view linker_name);
};

/// False if `demangle` is sure to leave the name as it is.
bool may_be_mangled(std::string_view linker_name, Languages languages = {});

/// A name of C++, Rust, D, Ada or Java as written in source; any other name unchanged.
std::string demangle(std::string_view linker_name, Languages languages = {});

}  // namespace braid::symbols
