#include "symbols/binaries.hpp"

#include <sys/utsname.h>

#include <fmt/core.h>

#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "base/read_whole.hpp"

namespace braid::symbols {
namespace {

/// perf used to pad every build ID with zeros to 20 bytes, and still cuts longer ones to that.
bool same_build_id(std::string_view recorded, std::string_view found) {
    found = found.substr(0, 40);
    return !found.empty() && recorded.starts_with(found) &&
           recorded.find_first_not_of('0', found.size()) == std::string_view::npos;
}

bool could_be_this_machine(const SearchOptions& options) {
    utsname names{};
    uname(&names);
    return (options.hostname.empty() || options.hostname == names.nodename) &&
           (options.kernel_release.empty() || options.kernel_release == names.release);
}

}  // namespace

Binary::Binary(const SearchOptions& options, std::string path, std::string build_id)
    : options_(options), path_(std::move(path)), build_id_(std::move(build_id)) {}

std::optional<ElfFile> Binary::open_matching(const std::string& path, bool complain) const {
    std::optional<ElfFile> file;
    try {
        file.emplace(path);
    } catch (const Error&) {
        return std::nullopt;
    }
    const auto found = file->build_id();
    if (build_id_.empty() || same_build_id(build_id_, found)) return file;
    if (complain && options_.warn) {
        options_.warn(
            fmt::format("{} is not used: its build ID is {}, but the traced file's was {}; "
                        "put that file under a folder and name it with --sysroot",
                        path, found.empty() ? "missing" : found, build_id_));
    }
    return std::nullopt;
}

std::vector<std::string> Binary::places_by_build_id(std::string_view cached_name) const {
    if (build_id_.size() < 3) return {};
    const auto link = fmt::format("/.build-id/{}/{}", build_id_.substr(0, 2), build_id_.substr(2));
    const char* home = std::getenv("HOME");
    const char* named = std::getenv("PERF_BUILDID_DIR");
    const auto cache = named ? named : std::string(home ? home : "") + "/.debug";
    // Before Linux 4.8, perf's link named the file itself instead of a folder.
    return {fmt::format("{}{}/{}", cache, link, cached_name), cache + link};
}

const ElfFile* Binary::file() {
    if (std::exchange(searched_, true)) return file_ ? &*file_ : nullptr;
    for (const auto& place : places_by_build_id(path_ == "[vdso]" ? "vdso" : "elf")) {
        file_ = open_matching(place, false);
        if (file_) return &*file_;
    }
    const bool ours = !options_.sysroot.empty() || could_be_this_machine(options_);
    if (!ours && build_id_.empty()) return nullptr;
    std::vector<std::string> places;
    if (path_ == kernel_path) {
        const auto& release = options_.kernel_release;
        places = {"/vmlinux", "/boot/vmlinux-" + release, "/usr/lib/debug/boot/vmlinux-" + release,
                  "/usr/lib/debug/lib/modules/" + release + "/vmlinux"};
    } else if (path_.starts_with('/')) {
        places = {path_};
    }
    for (const auto& place : places) {
        file_ = open_matching(options_.sysroot + place, ours);
        if (file_) return &*file_;
    }
    return nullptr;
}

SymbolTable Binary::load_kallsyms() {
    const auto cached = places_by_build_id("kallsyms");
    if (!cached.empty()) kallsyms_ = read_whole(cached.front());
    if (kallsyms_.empty() && !options_.sysroot.empty()) {
        kallsyms_ = read_whole(options_.sysroot + "/proc/kallsyms");
    } else if (kallsyms_.empty()) {
        const bool running =
            build_id_.empty() ? !options_.kernel_release.empty() && could_be_this_machine(options_)
                              : format_build_id(as_bytes(read_whole("/sys/kernel/notes"))).find(build_id_) !=
                                    std::string::npos;
        if (running) kallsyms_ = read_whole("/proc/kallsyms");
    }
    return SymbolTable::from_kallsyms(kallsyms_);
}

SymbolTable Binary::load_symbols() {
    if (!file()) return path_ == kernel_path ? load_kallsyms() : SymbolTable();
    const auto id = file_->build_id();
    if (!file_->find_section(".symtab") && id.size() > 2) {
        debug_file_ = open_matching(fmt::format("{}/usr/lib/debug/.build-id/{}/{}.debug", options_.sysroot,
                                                id.substr(0, 2), id.substr(2)),
                                    false);
    }
    return SymbolTable(debug_file_ ? *debug_file_ : *file_);
}

const SymbolTable& Binary::symbols() {
    if (!symbols_) symbols_ = load_symbols();
    return *symbols_;
}

std::optional<std::uint64_t> Binary::address_of(std::uint64_t file_offset) {
    if (supplied_bias_) return file_offset + *supplied_bias_;
    return file() ? file_->address_of(file_offset) : std::nullopt;
}

void Binary::supply(SymbolTable symbols, std::uint64_t bias) {
    symbols_ = std::move(symbols);
    supplied_bias_ = bias;
}

void Binaries::expect(std::string_view path, std::string build_id) {
    expected_.insert_or_assign(std::string(path), std::move(build_id));
}

Binary& Binaries::get(std::string_view path, std::string build_id) {
    if (const auto listed = expected_.find(path); build_id.empty() && listed != expected_.end()) {
        build_id = listed->second;
    }
    if (build_id.find_first_not_of('0') == std::string::npos) build_id.clear();
    return binaries_.try_emplace({std::string(path), build_id}, options_, std::string(path), build_id)
        .first->second;
}

}  // namespace braid::symbols
