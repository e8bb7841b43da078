#pragma once

#include <cstdint>
#include <string>

#include "formats/capture/options.hpp"
#include "query/range.hpp"

namespace braid::listing {

enum class Format { text, jsonl, opencsd, summary };

/// What `braid decode` was asked, with its values as typed.
struct Options : capture::Options {
    Format format = Format::text;
    bool packets = false;
    bool calls = false;
    bool disassemble = false;
    bool strict = false;
    unsigned jobs = 0;  ///< 0 for one per processor
    std::string vmlinux;
    query::Range range;
};

/// Decodes to standard output, and returns the exit status.
int run(Options options);

}  // namespace braid::listing
