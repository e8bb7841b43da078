#include "symbols/binaries.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/error.hpp"
#include "base/hash.hpp"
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

std::string_view last_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

/// As `objcopy --only-keep-debug` leaves it.
bool lacks_code(const ElfFile& file) {
    const Section* text = file.find_section(".text");
    return text && text->size != 0 && text->bytes.empty();
}

std::string id_of_code(const ElfFile& file) {
    std::uint64_t hash = 0;
    for (const Segment& segment : file.segments()) {
        if (segment.executable) hash = hash_code(hash, as_text(segment.bytes));
    }
    return id_from_hash(hash);
}

}  // namespace

std::string id_from_hash(std::uint64_t hash) {
    return fmt::format("{:016x}", hash);
}

Binary::Binary(const SearchOptions& options, std::string path, std::string build_id)
    : options_(options), path_(std::move(path)), build_id_(std::move(build_id)) {}

std::uint64_t Binary::id() const {
    // perf pads a short build ID with zeros, and cuts a long one.
    const std::string_view digits = std::string_view(build_id_).substr(0, 40);
    if (digits.empty()) return stable_hash(options_.hostname + ":" + path_);
    return stable_hash(
        std::string(digits.substr(0, digits.find_last_not_of('0') + 1)).append(":").append(last_name(path_)));
}

std::optional<ElfFile> Binary::open_matching(const std::string& path, bool complain) {
    std::optional<ElfFile> file;
    try {
        file.emplace(path);
    } catch (const Error& error) {
        if (path == options_.vmlinux && options_.warn)
            options_.warn(std::string("--vmlinux is not used: ") + error.what());
        return std::nullopt;
    }
    const auto& machines = options_.machines;
    if (!machines.empty() && std::ranges::find(machines, file->machine()) == machines.end()) {
        if (path == options_.vmlinux && options_.warn)
            options_.warn(path + " is not used: it is for another processor");
        return std::nullopt;
    }
    const auto found = file->build_id();
    if (build_id_.empty() || same_build_id(build_id_, found)) return file;
    if (found.empty() && build_id_.size() == id_from_hash(0).size() && id_of_code(*file) == build_id_)
        return file;
    was_refused_ |= complain;
    if (!complain || !options_.warn || !kept_path(path_ == kernel_path ? "kallsyms" : build_id_).empty())
        return std::nullopt;
    if (build_id_ == id_from_hash(UINT64_MAX)) {
        options_.warn(path +
                      " is not used: the traced file was replaced before the recorder could identify it");
    } else {
        options_.warn(
            fmt::format("{} is not used: its build ID is {}, but the traced file's was {}; "
                        "put that file under a folder and name it with --sysroot",
                        path, found.empty() ? "missing" : found, build_id_));
    }
    return std::nullopt;
}

std::vector<std::string> Binary::places_by_build_id(std::string_view cached_name) const {
    if (build_id_.size() < 3) return {};
    const char* home = std::getenv("HOME");
    const char* named = std::getenv("PERF_BUILDID_DIR");
    std::vector<std::string> caches = {named ? named : std::string(home ? home : "") + "/.debug"};
    // What `perf archive` packs is a cache too.
    if (!options_.sysroot.empty())
        caches.insert(caches.end(), {options_.sysroot, options_.sysroot + "/.debug"});
    std::vector<std::string> places;
    for (const std::string& cache : caches) {
        // A shorter ID may have been padded.
        for (const std::size_t size : {32, 16}) {
            if (build_id_.size() > size && build_id_.find_first_not_of('0', size) == std::string::npos)
                places.push_back(fmt::format("{}/.build-id/{}/{}/{}", cache, build_id_.substr(0, 2),
                                             build_id_.substr(2, size - 2), cached_name));
        }
        const auto link =
            fmt::format("{}/.build-id/{}/{}", cache, build_id_.substr(0, 2), build_id_.substr(2));
        places.push_back(fmt::format("{}/{}", link, cached_name));
        // Before Linux 4.8, perf's link named the file itself instead of a folder.
        places.push_back(link);
    }
    return places;
}

/// Relative to the sysroot.
std::vector<std::string> Binary::places_by_name() const {
    if (path_ == kernel_path) {
        const auto& release = options_.kernel_release;
        return {"/vmlinux", "/boot/vmlinux-" + release, "/usr/lib/debug/boot/vmlinux-" + release,
                "/usr/lib/debug/lib/modules/" + release + "/vmlinux"};
    }
    if (path_.starts_with('/')) return {path_};
    if (path_.starts_with('[') && !options_.sysroot.empty()) return {"/" + path_};
    return {};
}

const ElfFile* Binary::file() {
    if (std::exchange(searched_, true)) return file_ ? &*file_ : nullptr;
    const auto opens = [&](const std::string& place, bool complain) {
        file_ = open_matching(place, complain);
        if (file_ && lacks_code(*file_)) debug_file_ = std::exchange(file_, std::nullopt);
        return file_.has_value();
    };
    if (path_ == kernel_path && !options_.vmlinux.empty() && opens(options_.vmlinux, true)) return &*file_;
    for (const std::string& given : options_.files) {
        const bool has_name = last_name(given) == last_name(path_);
        if ((has_name || !build_id_.empty()) && opens(given, has_name)) return &*file_;
    }
    for (const auto& place : places_by_build_id(path_ == "[vdso]" ? "vdso" : "elf")) {
        if (opens(place, false)) return &*file_;
    }
    const bool ours = !options_.sysroot.empty() || could_be_this_machine(options_);
    if (!ours && build_id_.empty()) return nullptr;
    for (const auto& place : places_by_name()) {
        if (opens(options_.sysroot + place, ours)) return &*file_;
    }
    // Files that were pulled from a device often lie side by side.
    if (!options_.sysroot.empty() && !build_id_.empty() &&
        opens(fmt::format("{}/{}", options_.sysroot, last_name(path_)), true)) {
        return &*file_;
    }
    return nullptr;
}

const ElfFile* Binary::debug_file() {
    if (!file()) return nullptr;
    const bool is_whole = file_->find_section(".symtab") && file_->find_section(".debug_line");
    if (!std::exchange(searched_debug_, true) && !is_whole && !debug_file_) {
        for (const std::string& place : debug_places()) {
            debug_file_ = open_matching(place, false);
            if (debug_file_ && debug_file_->build_id() == file_->build_id() &&
                (lacks_code(*debug_file_) || debug_file_->find_section(".debug_line"))) {
                break;
            }
            debug_file_.reset();
        }
    }
    return debug_file_ ? &*debug_file_ : &*file_;
}

/// Only a build ID can vouch for a debug file.
std::vector<std::string> Binary::debug_places() const {
    const auto id = file_ ? file_->build_id() : "";
    if (!file_ || id.size() <= 2) return {};
    std::vector<std::string> places = options_.files;
    places.push_back(fmt::format("{}/usr/lib/debug/.build-id/{}/{}.debug", options_.sysroot, id.substr(0, 2),
                                 id.substr(2)));
    std::ranges::move(places_by_build_id("debug"), std::back_inserter(places));
    if (const Section* link = file_->find_section(".gnu_debuglink")) {
        const std::string_view name = as_text(link->bytes).substr(0, as_text(link->bytes).find('\0'));
        const auto folder_of = [](const std::string& path) { return path.substr(0, path.rfind('/') + 1); };
        const std::string beside = folder_of(file_->path());
        for (const std::string& folder :
             {beside, beside + ".debug/", options_.sysroot + "/usr/lib/debug" + folder_of(path_)}) {
            places.push_back(folder + std::string(name));
        }
    }
    return places;
}

std::string Binary::kept_path(const std::string& name) const {
    const std::string path = options_.kept_names + "/" + name;
    return !options_.kept_names.empty() && !name.empty() && name.find('/') == std::string::npos &&
                   access(path.c_str(), F_OK) == 0
               ? path
               : "";
}

/// For when the file itself is not found. Null if there are none.
const ElfFile* Binary::symbols_alone() {
    if (!debug_file_ && !std::exchange(searched_kept_, true)) {
        try {
            if (const std::string path = kept_path(build_id_); !path.empty()) debug_file_.emplace(path);
        } catch (const Error& error) {
            if (options_.warn) options_.warn("the names of " + path_ + " cannot be read: " + error.what());
        }
    }
    return debug_file_ ? &*debug_file_ : nullptr;
}

SymbolTable Binary::load_kallsyms() {
    kallsyms_ = read_whole(kept_path("kallsyms"));
    for (const std::string& cached : places_by_build_id("kallsyms")) {
        if (kallsyms_.empty() && cached.ends_with("/kallsyms")) kallsyms_ = read_whole(cached);
    }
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
    if (const ElfFile* alone = file() ? nullptr : symbols_alone()) return SymbolTable(*alone);
    if (!file()) return path_ == kernel_path ? load_kallsyms() : SymbolTable();
    if (file_->find_section(".symtab")) return SymbolTable(*file_);
    // It may have been stripped since it ran.
    const ElfFile* debug = debug_file();
    const ElfFile* alone = debug == &*file_ ? symbols_alone() : nullptr;
    return SymbolTable(alone ? *alone : *debug);
}

const SymbolTable& Binary::symbols() {
    if (!symbols_) symbols_ = load_symbols();
    return *symbols_;
}

std::optional<std::uint64_t> Binary::address_of(std::uint64_t file_offset) {
    if (supplied_bias_) return file_offset + *supplied_bias_;
    if (file()) return file_->address_of(file_offset);
    const ElfFile* alone = symbols_alone();
    return alone ? alone->address_of(file_offset) : std::nullopt;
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
