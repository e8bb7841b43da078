#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// General INI libraries end a key at a colon, which cuts a snapshot's `TRCIDR0(id:0x78)=...` in two.

namespace braid::snapshot {

struct Entry {
    std::string key;
    std::string value;  ///< As written, with any quotes
    std::string place;  ///< `file:line`

    std::string text() const;
    std::vector<std::string> list() const;
    /// Throws Error if it is no number.
    std::uint64_t number() const;
};

struct Section {
    std::string name;
    std::vector<Entry> entries;

    /// The last entry for `key`, in any letter case.
    const Entry* find(std::string_view key) const;
    std::string text(std::string_view key) const;
};

/// What has been read of one snapshot's files, whose limits apply to them all together.
struct IniBudget {
    std::vector<std::string>& warnings;
    std::size_t bytes = 0;
    std::size_t lines = 0;
    std::size_t skips = 0;
};

class IniFile {
public:
    /// Throws Error if `path` cannot be read. A line that makes no sense is skipped, with a warning.
    IniFile(const std::string& path, IniBudget& budget);

    const std::vector<Section>& sections() const { return sections_; }

    /// The entries of every section of this name, in any letter case.
    const Section& section(std::string_view name) const;

private:
    std::vector<Section> sections_;
    std::map<std::string, Section> merged_;
};

bool same_name(std::string_view one, std::string_view other);

}  // namespace braid::snapshot
