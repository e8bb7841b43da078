#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/terminal.hpp"

namespace braid::capture {

/// What the user says about a capture, as typed.
struct Options {
    std::string capture;
    std::string buffer;
    std::string framing;
    std::string core;
    std::string sysroot;
    std::vector<std::string> protocols;
    std::vector<std::string> ids;
    std::vector<std::string> registers;
    std::vector<std::string> images;
    /// Whether to read the images' symbols.
    bool names_functions = true;
    /// As in `coresight::Config`.
    bool lists_idle_cycles = false;
    std::function<void(const std::string&)> warn = print_warning;
};

}  // namespace braid::capture
