#pragma once

#include <map>
#include <string>

#include "record/files/program_writer.hpp"

namespace braid::record {

/// The BPF programs that note paths and descriptors. They are loaded, and do nothing until a FileWatch
/// attaches them. Only descriptors hold them, so they end with the recorder, however that ends.
struct FilePrograms {
    /// Throws an Error that names the remedy.
    explicit FilePrograms(bool takes_all);

    WatchMaps maps;
    Descriptor at_entry;
    Descriptor at_exit;
    Descriptor at_fork;

    /// Those of the two raw tracepoints.
    std::uint64_t entry_id = 0;
    std::uint64_t exit_id = 0;
    /// The `syscalls:` events that concern files, with their numbers.
    std::map<std::string, long> events;
};

}  // namespace braid::record
