#include "record/output_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/folder.hpp"
#include "record/etm/binaries.hpp"
#include "record/rule_log.hpp"
#include "recording/pool_file.hpp"

namespace braid::record {
namespace {

bool is_numbered(std::string_view name, std::string_view prefix) {
    return name.size() > prefix.size() && name.starts_with(prefix) &&
           name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

template <typename Accept>
bool holds_only(const std::string& folder, Accept accept) {
    std::error_code ignored;
    return std::filesystem::is_directory(std::filesystem::symlink_status(folder, ignored)) &&
           std::ranges::all_of(list_folder_if_any(folder), accept, &FolderEntry::name);
}

bool is_ctf_trace(const std::string& folder) {
    return holds_only(folder, [](const std::string& name) {
        return name == "metadata" || name == ".metadata" || name == "stream-clock" || name == "stream-lost" ||
               is_numbered(name, "stream-");
    });
}

/// Checks every file below `name`, because whatever is accepted here may be deleted.
bool belongs_to_recording(const std::string& folder, const std::string& name) {
    const std::string path = folder + "/" + name;
    if (name == "events") {
        return holds_only(path, [&](const std::string& part) {
            return part == ".reserve" || part == ".deleting" ||
                   (is_numbered(part, "") && is_ctf_trace(path + "/" + part));
        });
    }
    if (is_numbered(name, "snapshot-") || is_numbered(name, ".snapshot-") || name == "pool.held") {
        return holds_only(path, [&](const std::string& part) {
            return part.starts_with(".snapshot-") || belongs_to_recording(path, part);
        });
    }
    if (name == "pool") return !recording::PoolFile::find(folder).empty();
    if (name == "binaries") return holds_only_bundle(folder);
    if (name == "etm.data" || name == "etm-clock.tsv" || name == "etm-modules.txt" || name == "binaries.tsv")
        return true;
    if (name == RuleLog::file_name || name == RuleLog::temporary_name) return true;
    return name == "syscalls.tsv" || name == "perf.data" || is_numbered(name, "perf.data.") ||
           name == "pool.ledger" || name == "pool.control";
}

}  // namespace

OutputFolder::OutputFolder(std::string path, bool replace) : path_(std::move(path)) {
    if (path_.empty()) throw UsageError("-o needs the name of a folder");
    const std::string remedy = "; choose another folder with -o";
    if (std::filesystem::absolute(path_).native().size() > recording::longest_folder) {
        throw Error("the path of " + path_ + " is longer than " + std::to_string(recording::longest_folder) +
                    " bytes" + remedy);
    }
    std::error_code ignored;
    std::filesystem::create_directories((std::filesystem::path(path_) / "").parent_path().parent_path(),
                                        ignored);
    created_ = mkdir(path_.c_str(), 0700) == 0;
    if (created_) return;
    if (errno != EEXIST) throw Error("cannot create " + path_ + ": " + describe_errno() + remedy);
    if (!std::filesystem::is_directory(path_, ignored))
        throw Error(path_ + " exists, and is not a folder" + remedy);
    if (faccessat(AT_FDCWD, path_.c_str(), R_OK | W_OK | X_OK, AT_EACCESS) != 0) {
        throw Error("cannot write to " + path_ + ": " + describe_errno() + remedy);
    }

    std::vector<std::string> names;
    for (const FolderEntry& entry : list_folder(path_)) {
        if (entry.name != "lost+found") names.push_back(entry.name);
    }
    if (names.empty()) return;
    const bool is_recording =
        std::ranges::all_of(names,
                            [&](const std::string& name) { return belongs_to_recording(path_, name); }) &&
        !std::ranges::all_of(names, [](const std::string& name) {
            return name.starts_with("perf.data") || name.starts_with("etm") || name.starts_with("binaries");
        });
    if (!is_recording) throw Error(path_ + " holds files that are not a recording's" + remedy);
    if (recording::PoolFile::has_recorder(path_) || recording::PoolFile::has_members(path_))
        throw Error(path_ + " is being recorded to now" + remedy);
    if (!replace)
        throw Error(path_ + " holds an earlier recording" + remedy + ", or replace it with --force");
    clear();
}

OutputFolder::~OutputFolder() {  // NOLINT(bugprone-exception-escape): only for want of memory
    if (kept_) return;
    clear();
    if (created_) rmdir(path_.c_str());
}

void OutputFolder::clear() const {
    recording::PoolFile::remove(path_);
    for (const FolderEntry& entry : list_folder_if_any(path_)) {
        if (belongs_to_recording(path_, entry.name)) remove_tree(entry.path);
    }
}

}  // namespace braid::record
