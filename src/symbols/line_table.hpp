#pragma once

#include <set>

#include "symbols/elf_file.hpp"

namespace braid::symbols {

/// Source lines by link-time address, from DWARF.
class LineTable {
public:
    struct Row {
        std::uint64_t start = 0;
        std::uint64_t end = 0;  ///< Equals `start` for a line whose code was merged with the next row's
        const std::string* path = nullptr;
        unsigned line = 0;
        bool is_statement = false;
    };

    /// Empty for a file without DWARF.
    explicit LineTable(const ElfFile& file);
    LineTable(const LineTable&) = delete;
    LineTable& operator=(const LineTable&) = delete;

    /// In order of address.
    const std::vector<Row>& rows() const { return rows_; }
    const Row* find(std::uint64_t address) const;

private:
    std::set<std::string> paths_;
    std::vector<Row> rows_;
};

}  // namespace braid::symbols
