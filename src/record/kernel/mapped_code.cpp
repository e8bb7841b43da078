#include "record/kernel/mapped_code.hpp"

#include <sys/stat.h>

#include "base/append_bytes.hpp"
#include "kernel_abi/mapping_paths.hpp"

namespace braid::record {
namespace {

/// Changes when the file is written to, but not when it is renamed or deleted.
std::string stamp_of_content(const ProgramFile& file) {
    struct stat status{};
    fstat(file.descriptor(), &status);
    std::string stamp;
    append_raw(stamp, (const std::int64_t[]){status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec});
    return stamp;
}

}  // namespace

MappedCode::MappedCode(ProgramFile file, std::string id, std::string path, Descriptor root,
                       NameFinderMaker make_finder)
    : file_(std::move(file)),
      id_(std::move(id)),
      path_(std::move(path)),
      root_(std::move(root)),
      make_finder_(make_finder),
      stamp_(stamp_of_content(file_)) {}

NameFinder* MappedCode::finder() {
    if (stamp_of_content(file_) != stamp_ && spell_id(file_.build_id(), file_.hash_of_code()) != id_)
        return nullptr;
    stamp_ = stamp_of_content(file_);
    if (!finder_)
        finder_ = make_finder_(file_.descriptor(), std::string(kernel_abi::without_deleted_mark(path_)),
                               root_ ? "/proc/self/fd/" + std::to_string(root_.get()) : "");
    return finder_.get();
}

bool MappedCode::need(std::uint64_t file_offset) {
    if (!make_finder_ || !known_.insert(file_offset).second) return false;
    needed_.push_back(file_offset);
    return needed_.size() == 1;
}

void MappedCode::keep_needed(NameKeeper& keeper) {
    keeper.append(id_ + ".txt", [self = shared_from_this(), offsets = std::exchange(needed_, {})] {
        NameFinder* finder = self->finder();
        return finder ? finder->describe(offsets) : "";
    });
}

void MappedCode::keep_all(NameKeeper& keeper) {
    keeper.keep(id_, [self = shared_from_this()] { return self->file_.symbols_alone(); });
    if (!make_finder_) return;
    keeper.append(id_ + ".txt", [self = shared_from_this()] {
        NameFinder* finder = self->finder();
        return finder ? finder->describe_all_functions() : "";
    });
}

}  // namespace braid::record
