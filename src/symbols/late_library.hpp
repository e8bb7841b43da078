#pragma once

#include <dlfcn.h>

#include <string>

#include "base/error.hpp"

namespace braid::symbols {

/// A library that is loaded only by the commands that need it, and then stays.
class LateLibrary {
public:
    /// `purpose` and `package` go into the error that `find` throws if the library is missing.
    LateLibrary(const std::string& name, const std::string& purpose, const std::string& package)
        : handle_(dlopen(name.c_str(), RTLD_NOW)),
          complaint_(purpose + " needs " + name + "; install the package " + package) {}

    template <class Function>
    Function* find(const char* symbol) const {
        void* const address = handle_ != nullptr ? dlsym(handle_, symbol) : nullptr;
        if (address == nullptr) throw Error(complaint_);
        return reinterpret_cast<Function*>(address);
    }

private:
    void* handle_;
    std::string complaint_;
};

}  // namespace braid::symbols

/// Declares a member that points to `function`, under the same name, in a `LateLibrary`'s subclass.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a name that is being declared
#define BRAID_LATE_FUNCTION(function) \
    decltype(::function)* const function = find<decltype(::function)>(#function)
