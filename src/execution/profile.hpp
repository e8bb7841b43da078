#pragma once

#include "execution/branch_stacks.hpp"
#include "execution/reader.hpp"

namespace braid::execution {

/// Counts by a pair of addresses.
using PairCounts = std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t>;

/// Counts each run together with the branch that led to it, so that a step costs one look-up.
class RunCounts {
public:
    static constexpr std::uint64_t none = UINT64_MAX;

    /// `source` is that branch. It or the run's `last` instruction may be `none`.
    void add(std::uint64_t source, std::uint64_t first, std::uint64_t last, std::uint64_t times) {
        Entry& entry = find(source, first, last);
        if (std::exchange(entry.count, entry.count + times) == 0) [[unlikely]] {
            entry = {source, first, last, times};
            make_room();
        }
    }

    void add(const RunCounts& other);

    /// By first and last instruction.
    PairCounts ranges() const;
    /// By source and target.
    PairCounts branches() const;

private:
    struct Entry {
        std::uint64_t source = 0;
        std::uint64_t first = 0;
        std::uint64_t last = 0;
        std::uint64_t count = 0;
    };

    Entry& find(std::uint64_t source, std::uint64_t first, std::uint64_t last) {
        for (std::size_t slot = (first + (source << 20) + (last << 40)) * 0x9e3779b97f4a7c15 >> shift_;;
             slot = (slot + 1) & (entries_.size() - 1)) {
            Entry& entry = entries_[slot];
            if (((entry.source ^ source) | (entry.first ^ first) | (entry.last ^ last)) == 0 ||
                entry.count == 0)
                return entry;
        }
    }
    void make_room();
    void grow();

    std::vector<Entry> entries_{256};
    unsigned shift_ = 56;
    std::size_t size_ = 0;
};

/// How often each piece of each file ran, by link-time address. Its size depends on the code, not the trace.
class Profile {
public:
    struct File {
        Module* module = nullptr;
        /// Branch stacks give only an estimate.
        std::uint64_t instructions = 0;
        RunCounts runs;  ///< Branches from other files are left out
    };

    /// Files with the same path and build ID are counted as one, even in different traces.
    void add(Trace& trace, Window window);
    /// These need no code, so a file that is missing is counted too, by file offset.
    void add(BranchStacks& stacks, Window window);

    /// Those that ran the most come first.
    std::vector<const File*> files() const;

private:
    class Counter;

    File* file_of(Module& module);
    void add_whole(Trace& trace);

    std::map<std::pair<std::string, std::string>, File> files_;
    std::unordered_map<const Module*, File*> by_module_;
};

}  // namespace braid::execution
