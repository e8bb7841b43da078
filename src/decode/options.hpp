#pragma once

#include <string>
#include <vector>

namespace braid::decode {

enum class Format { text, jsonl, opencsd, summary };

/// What `braid decode` was asked, with its values as typed.
struct Options {
    std::string capture;
    Format format = Format::text;
    bool packets = false;
    bool strict = false;
    unsigned jobs = 0;  ///< 0 for one per processor
    std::string buffer;
    std::string framing;
    std::string core;
    std::string sysroot;
    std::vector<std::string> protocols;
    std::vector<std::string> ids;
    std::vector<std::string> registers;
    std::vector<std::string> images;
};

/// Decodes to standard output, and returns the exit status.
int run(const Options& options);

}  // namespace braid::decode
