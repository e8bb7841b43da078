#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/terminal.hpp"

namespace braid::decode {

enum class Format { text, jsonl, opencsd, summary };

/// What `braid decode` was asked, with its values as typed.
struct Options {
    std::string capture;
    Format format = Format::text;
    bool packets = false;
    bool calls = false;
    bool disassemble = false;
    bool strict = false;
    unsigned jobs = 0;  ///< 0 for one per processor
    std::string buffer;
    std::string framing;
    std::string core;
    std::string sysroot;
    std::string vmlinux;
    std::vector<std::string> protocols;
    std::vector<std::string> ids;
    std::vector<std::string> registers;
    std::vector<std::string> images;
    /// The window's ends, if given, from the time at which the trace starts.
    std::function<std::int64_t(std::int64_t)> from;
    std::function<std::int64_t(std::int64_t)> to;
    std::function<void(const std::string&)> warn = print_warning;
};

/// Decodes to standard output, and returns the exit status.
int run(const Options& options);

}  // namespace braid::decode
