#pragma once

#include <memory>
#include <unordered_set>

#include "record/kernel/name_finder.hpp"
#include "record/kernel/name_keeper.hpp"
#include "record/kernel/program_file.hpp"

namespace braid::record {

/// A file that a traced process has mapped. It is held open, so that the names of what is sampled can be
/// looked up even if it is deleted or replaced.
class MappedCode : public std::enable_shared_from_this<MappedCode> {
public:
    /// `id` names the file in the recording. `root` is the process's root folder, unless that is ours.
    MappedCode(ProgramFile file, std::string id, std::string path, Descriptor root,
               NameFinderMaker make_finder);

    const ProgramFile& file() const { return file_; }
    const std::string& path() const { return path_; }

    /// Returns whether this is the first since `keep_needed`.
    bool need(std::uint64_t file_offset);
    void keep_needed(NameKeeper& keeper);
    void keep_all(NameKeeper& keeper);

private:
    /// For the keeper's thread. Null if the file has been overwritten.
    NameFinder* finder();

    ProgramFile file_;
    std::string id_;
    std::string path_;
    Descriptor root_;
    NameFinderMaker make_finder_;
    std::string stamp_;
    std::unordered_set<std::uint64_t> known_;
    std::vector<std::uint64_t> needed_;
    std::unique_ptr<NameFinder> finder_;
};

}  // namespace braid::record
