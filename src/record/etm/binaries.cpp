#include "record/etm/binaries.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/folder.hpp"
#include "base/mapped_file.hpp"
#include "base/read_whole.hpp"
#include "base/terminal.hpp"

#include "record/append_file.hpp"
#include "record/etm/elf_outline.hpp"
#include "record/processes.hpp"

namespace braid::record {
namespace {

constexpr const char* kernel_symbols_path = "/proc/kallsyms";

std::string build_id_in(Bytes file) {
    const std::optional<ElfOutline> outline = ElfOutline::read(file);
    return outline ? outline->build_id : "";
}

/// The kernel gives every process of this word size the same vDSO, so the recorder's own is used.
Bytes own_vdso() {
    for (const Mapping& mapping : mappings_of(getpid())) {
        if (mapping.path == "[vdso]")
            return {reinterpret_cast<const std::uint8_t*>(mapping.start),
                    std::size_t(mapping.end - mapping.start)};
    }
    return {};
}

std::string bundled_path(const std::string& folder, const std::string& path) {
    return folder + (path.starts_with('/') ? "/binaries" : "/binaries/") + path;
}

void write_copy(const std::string& destination, std::string_view content) {
    std::error_code ignored;
    std::filesystem::create_directories(std::filesystem::path(destination).parent_path(), ignored);
    try {
        write_private_file(destination, content);
    } catch (const Error&) {
        unlink(destination.c_str());
        throw;
    }
}

bool holds_only_paths(const std::string& folder, const std::set<std::string>& paths) {
    return std::ranges::all_of(list_folder_if_any(folder), [&](const FolderEntry& entry) {
        return !entry.is_link &&
               (entry.is_folder ? holds_only_paths(entry.path, paths) : paths.contains(entry.path));
    });
}

}  // namespace

BinaryList::BinaryList(std::string folder, bool bundles) : folder_(std::move(folder)), bundles_(bundles) {
    write_private_file(folder_ + "/binaries.tsv", "");
    if (bundles && mkdir((folder_ + "/binaries").c_str(), 0700) != 0)
        throw_errno("cannot create " + folder_ + "/binaries");
}

void BinaryList::list(const std::string& path, std::string_view build_id) {
    append_private_file(folder_ + "/binaries.tsv",
                        (build_id.empty() ? "-" : spell_build_id(build_id)) + "\t" + path + "\n");
}

void BinaryList::keep_copy(const std::string& path, std::string_view content) const {
    try {
        if (bundles_) write_copy(bundled_path(folder_, path), content);
    } catch (const Error& error) {
        print_warning(path + " is not bundled: " + error.what());
    }
}

void BinaryList::add(const std::string& path) {
    if (!seen_.insert(path).second || path.find('\n') != std::string::npos) return;
    if (path == "[vdso]") {
        const Bytes image = own_vdso();
        list(path, build_id_in(image));
        keep_copy(path, as_text(image));
        // No machine has it as a file.
        append_private_file(folder_ + "/etm-vdso.so", as_text(image));

    } else if (path.starts_with('/') && !path.starts_with("//")) {
        try {
            list(path, build_id_in(MappedFile(path).bytes()));
        } catch (const Error&) {
            list(path, "");
        }
    }
}

void BinaryList::add_kernel(const std::string& notes, const std::string& symbols) {
    list("[kernel.kallsyms]", find_build_id(as_bytes(notes), std::endian::native));
    keep_copy(kernel_symbols_path, symbols);
}

std::vector<ListedBinary> read_binary_list(const std::string& folder) {
    std::vector<ListedBinary> binaries;
    std::istringstream lines(read_whole(folder + "/binaries.tsv"));
    for (std::string build_id, path; std::getline(lines, build_id, '\t') && std::getline(lines, path);) {
        // The kernel's paths are canonical, and an edited list must not lead a copy out of the recording.
        if (path.find("/../") == std::string::npos)
            binaries.push_back({build_id == "-" ? "" : build_id, path});
    }
    return binaries;
}

void bundle_binaries(const std::string& folder) {
    if (access((folder + "/binaries").c_str(), F_OK) != 0) return;
    for (const ListedBinary& binary : read_binary_list(folder)) {
        const std::string destination = bundled_path(folder, binary.path);
        if (!binary.path.starts_with('/') || access(destination.c_str(), F_OK) == 0) continue;
        try {
            const MappedFile file(binary.path);
            if (!ElfOutline::read(file.bytes())) throw Error("it is not an ELF file");
            if (spell_build_id(build_id_in(file.bytes())) != binary.build_id)
                throw Error("it has changed since it ran");
            write_copy(destination, file.text());
        } catch (const Error& error) {
            print_warning(binary.path + " is not bundled: " + error.what());
        }
    }
}

bool holds_only_bundle(const std::string& folder) {
    std::set<std::string> paths{bundled_path(folder, kernel_symbols_path)};
    for (const ListedBinary& binary : read_binary_list(folder)) {
        paths.insert(bundled_path(folder, binary.path));
    }
    std::error_code ignored;
    return std::filesystem::is_directory(std::filesystem::symlink_status(folder + "/binaries", ignored)) &&
           holds_only_paths(folder + "/binaries", paths);
}

}  // namespace braid::record
