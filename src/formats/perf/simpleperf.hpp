#pragma once

#include "formats/perf/header.hpp"
#include "process/mappings.hpp"

/// What Android's simpleperf adds to perf.data (its record_file_format.h).
namespace braid::perf {

/// Empty unless simpleperf wrote the file and set `key`.
std::string_view simpleperf_setting(const Header& header, std::string_view key);

/// By type and config.
std::map<std::pair<std::uint32_t, std::uint64_t>, std::string> simpleperf_event_names(const Header& header);

/// The symbols that samples hit, which simpleperf saves because the binaries stay on the device.
class SavedSymbols {
public:
    explicit SavedSymbols(const Header& header);

    /// Gives the mapping's binary its symbols, the first time that it is mapped.
    void supply(const process::Mapping& mapping);
    /// How far into a kernel module's memory its .text was, if simpleperf found that out.
    std::optional<std::uint64_t> text_offset(std::string_view path) const;

private:
    struct File {
        std::uint32_t type = 0;
        std::uint64_t lowest_address = 0;
        std::optional<std::uint64_t> lowest_offset;
        std::vector<symbols::Symbol> symbols;
    };

    void read_plain(ByteReader entry);
    void read_protobuf(Bytes entry);

    std::map<std::string_view, File> files_;
    std::string_view kallsyms_;
};

}  // namespace braid::perf
