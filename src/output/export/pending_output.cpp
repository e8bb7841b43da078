#include "output/export/pending_output.hpp"

#include <fcntl.h>
#include <ftw.h>
#include <sys/stat.h>

#include <climits>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/folder.hpp"
#include "base/mapping_watch.hpp"
#include "base/output.hpp"

namespace braid::output {

PendingOutput::PendingOutput(std::string path, Kind kind)
    : name_(path), target_(std::move(path)), is_folder_(kind == Kind::folder) {
    if (name_.empty() || (name_ == "-" && is_folder_)) {
        throw UsageError(std::string("give -o the name of a ") + (is_folder_ ? "folder" : "file"));
    }
    const auto refuse_terminal = [&](int descriptor) {
        if (kind == Kind::binary_file && isatty(descriptor))
            throw UsageError("this format is binary, and would be written to a terminal; give -o a file");
    };
    if (name_ == "-") {
        refuse_terminal(STDOUT_FILENO);
        return;
    }
    // A limit on the size of files then gives an error, and so a cleanup.
    std::signal(SIGXFSZ, SIG_IGN);

    struct stat status{};
    const bool exists = stat(name_.c_str(), &status) == 0;
    if (exists && is_folder_ && (!S_ISDIR(status.st_mode) || !list_folder(name_).empty())) {
        throw Error(name_ +
                    " exists, and this format needs a new or empty folder; remove it or choose another");
    }
    if (exists && !is_folder_ && !S_ISREG(status.st_mode)) {
        file_ = Descriptor(open(name_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY));
        if (!file_) throw_errno("cannot write to " + name_);
        refuse_terminal(file_.get());
        return;
    }
    if (char real[PATH_MAX]; exists && realpath(name_.c_str(), real)) target_ = real;
    while (is_folder_ && target_.size() > 1 && target_.ends_with('/')) {
        target_.pop_back();
    }

    if (access((target_.substr(0, target_.rfind('/') + 1) + ".").c_str(), W_OK) != 0)
        throw_errno("cannot create " + name_);
    const mode_t mask = umask(0);
    umask(mask);
    mode_ = exists ? status.st_mode & 0777 : (is_folder_ ? 0777 : 0666) & ~mask;
}

void PendingOutput::create() {
    if (!mode_) return;
    cleanup_.emplace();
    throw_if_interrupted();
    std::string temporary = target_.substr(0, target_.rfind('/') + 1) + ".braid-export-XXXXXX";
    if (!is_folder_) file_ = Descriptor(mkostemp(temporary.data(), O_CLOEXEC));
    if (is_folder_ ? !mkdtemp(temporary.data()) : !file_) throw_errno("cannot create " + name_);
    temporary_ = std::move(temporary);
    chmod(temporary_.c_str(), *std::exchange(mode_, std::nullopt));
}

const std::string& PendingOutput::folder() {
    create();
    return temporary_;
}

PendingOutput::~PendingOutput() {
    if (temporary_.empty()) return;
    const auto remove_entry = [](const char* path, const struct stat*, int, FTW*) {
        return std::remove(path);
    };
    nftw(temporary_.c_str(), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void PendingOutput::write(std::string_view data) {
    create();
    if (!file_) return write_standard_output(data);
    write_all(file_.get(), data, name_);
}

void PendingOutput::commit() {
    create();
    throw_if_interrupted();
    check_mappings();
    if (temporary_.empty()) return;
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0) throw_errno("cannot create " + name_);
    temporary_.clear();
}

}  // namespace braid::output
