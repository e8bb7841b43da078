#pragma once

#include "flow/reader.hpp"

namespace braid::flow {

/// Counts by a pair of addresses.
class PairCounts {
public:
    struct Entry {
        std::uint64_t first = 0;
        std::uint64_t second = 0;
        std::uint64_t count = 0;

        auto operator<=>(const Entry&) const = default;
    };

    void add(std::uint64_t first, std::uint64_t second) {
        Entry& entry = find(first, second);
        if (entry.count++ == 0) [[unlikely]]
            claim(entry, first, second);
    }

    std::vector<Entry> sorted() const;

private:
    Entry& find(std::uint64_t first, std::uint64_t second) {
        for (std::size_t slot = (first + second * 31) * 0x9e3779b97f4a7c15 >> shift_;;
             slot = (slot + 1) & (entries_.size() - 1)) {
            Entry& entry = entries_[slot];
            if ((entry.first == first && entry.second == second) || entry.count == 0) return entry;
        }
    }
    void claim(Entry& entry, std::uint64_t first, std::uint64_t second);

    std::vector<Entry> entries_{256};
    unsigned shift_ = 56;
    std::size_t size_ = 0;
};

/// How often each piece of each file ran, by link-time address. Its size depends on the code, not the trace.
class Profile {
public:
    struct File {
        Module* module = nullptr;
        std::uint64_t instructions = 0;
        PairCounts ranges;    ///< By first and last instruction
        PairCounts branches;  ///< Taken ones that stay in the file, by source and target
    };

    /// Files with the same path and build ID are counted as one, even in different traces.
    void add(Trace& trace, Window window);

    /// Those that ran the most come first.
    std::vector<const File*> files() const;

private:
    File* file_of(Module& module);

    std::map<std::pair<std::string, std::string>, File> files_;
    std::unordered_map<const Module*, File*> by_module_;
};

}  // namespace braid::flow
