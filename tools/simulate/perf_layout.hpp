#pragma once

#include <map>
#include <vector>

#include "simulate/byte_writer.hpp"

namespace braid::simulate {

/// Puts the parts of a perf.data together, as Linux's tools/perf/Documentation/perf.data-file-format.txt
/// says. It shares no code with the reader.
struct PerfLayout {
    std::string record(std::uint32_t type, std::uint16_t misc, std::string_view body) const;
    /// A string as features hold it.
    std::string text(std::string_view content) const;

    /// The file form has its records between these two.
    std::string before_records(std::uint64_t records_size) const;
    std::string after_records(std::uint64_t records_size) const;
    std::uint64_t records_offset() const;
    /// The pipe form has them after this.
    std::string pipe_start() const;

    Abi abi;
    /// All of one size. The ID of each is `first_id` plus its index.
    std::vector<std::string> attributes;
    std::uint64_t first_id = 1;
    std::map<unsigned, std::string> features;
};

}  // namespace braid::simulate
