#include "probes/program_files.hpp"

#include <elf.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/byte_reader.hpp"
#include "base/folder.hpp"
#include "base/read_whole.hpp"
#include "base/scan.hpp"
#include "record/launch.hpp"
#include "record/live_thread.hpp"
#include "record/processes.hpp"

namespace braid::probes {
namespace {

std::vector<std::string> dynamic_strings(const symbols::ElfFile& file, std::uint64_t tag) {
    std::vector<std::string> found;
    const symbols::Section* table = file.find_section(".dynamic");
    const symbols::Section* texts = table ? file.section(table->link) : nullptr;
    if (!texts) return found;
    const std::size_t word = file.word_size();
    for (ByteReader reader(table->bytes, file.byte_order()); reader.rest().size() >= 2 * word;) {
        const bool is_wanted = reader.number(word) == tag;
        std::string_view text = as_text(clip(texts->bytes, reader.number(word)));
        if (is_wanted) found.emplace_back(take_until(text, '\0'));
    }
    return found;
}

void add_colon_list(std::vector<std::string>& items, const char* list) {
    for (std::string_view rest = list ? list : ""; !rest.empty();) {
        items.emplace_back(take_until(rest, ':'));
    }
}

/// In the order of ld.so(8). Asking the loader itself would run a file that the program names.
std::vector<std::string> library_folders(const CodeFile* user) {
    std::vector<std::string> folders;
    const auto add_own = [&](std::uint64_t tag) {
        if (!user) return;
        std::error_code ignored;
        const std::string origin = std::filesystem::canonical(user->path(), ignored).parent_path();
        for (const std::string& list : dynamic_strings(user->elf(), tag)) {
            add_colon_list(folders, list.c_str());
        }
        for (std::string& folder : folders) {
            std::string_view rest = folder;
            if (take_prefix(rest, "$ORIGIN") || take_prefix(rest, "${ORIGIN}"))
                folder = origin + std::string(rest);
        }
    };
    add_own(DT_RPATH);
    add_colon_list(folders, std::getenv("LD_LIBRARY_PATH"));
    add_own(DT_RUNPATH);
    std::string configured = read_whole("/etc/ld.so.conf");
    for (const FolderEntry& entry : list_folder_if_any("/etc/ld.so.conf.d")) {
        configured.append("\n").append(read_whole(entry.path));
    }
    for (std::string_view rest = configured; !rest.empty();) {
        if (const std::string_view line = trimmed(take_until(rest, '\n')); line.starts_with('/'))
            folders.emplace_back(line);
    }
    add_colon_list(folders, "/lib64:/usr/lib64:/lib:/usr/lib");
    return folders;
}

std::string interpreter_or_itself(const std::string& path) {
    std::ifstream file(path);
    std::string line(256, '\0');
    file.getline(line.data(), static_cast<std::streamsize>(line.size()));
    if (!line.starts_with("#!")) return path;
    std::istringstream words(line.substr(2, line.find('\0') - 2));
    std::string word;
    words >> word;
    if (word.ends_with("/env")) {
        while (words >> word && word.starts_with('-')) {
        }
    }
    return record::find_command(word);
}

/// `libc` and `c` both stand for `libc.so.6`.
bool is_short_name_of(const std::string& name, std::string_view path) {
    const std::string_view file = path.substr(path.rfind('/') + 1);
    return file == name || file.starts_with(name + ".so") || file.starts_with("lib" + name + ".so") ||
           (contains(name, ".so") && file.starts_with(name + "."));
}

void add_once(std::vector<CodeFile*>& files, CodeFile* file) {
    if (file && std::ranges::count(files, file) == 0) files.push_back(file);
}

}  // namespace

CodeFile& ProgramFiles::open(const std::string& path, const std::string& source) {
    struct stat status{};
    if (stat(source.c_str(), &status) != 0) throw_errno("cannot read " + path);
    return files_.try_emplace({status.st_dev, status.st_ino}, path, source).first->second;
}

CodeFile* ProgramFiles::open_library(const std::string& name, const CodeFile* user) {
    for (const std::string& folder :
         contains(name, "/") ? std::vector<std::string>{""} : library_folders(user)) {
        try {
            const std::string path = folder.empty() ? name : join_path(folder, name);
            CodeFile& file = open(path, path);
            if (!user || file.elf().machine() == user->elf().machine()) return &file;
        } catch (const Error&) {
            continue;
        }
    }
    return nullptr;
}

void ProgramFiles::add_needed(std::vector<CodeFile*>& files) {
    for (std::size_t index = 0; index < files.size(); ++index) {
        for (const std::string& name : dynamic_strings(files[index]->elf(), DT_NEEDED)) {
            // A running process has made its choice, perhaps under another root.
            const auto mapped = std::ranges::find_if(files_, [&](const auto& each) {
                return std::ranges::count(dynamic_strings(each.second.elf(), DT_SONAME), name) != 0;
            });
            add_once(files, !process_                ? open_library(name, files[index])
                            : mapped != files_.end() ? &mapped->second
                                                     : nullptr);
        }
    }
}

void ProgramFiles::add_mapped(std::vector<CodeFile*>& files) {
    for (const record::Mapping& mapping : record::mappings_of(process_)) {
        if (!contains(mapping.permissions, "x") || !mapping.path.starts_with('/')) continue;
        // Only the first is still there after an upgrade, and only root may use it.
        for (const std::string& source :
             {fmt::format("map_files/{:x}-{:x}", mapping.start, mapping.end), "root" + mapping.path}) {
            try {
                add_once(files,
                         &open(mapping.path, record::process_path(record::live_thread_of(process_), source)));
                break;
            } catch (const Error&) {
                continue;
            }
        }
    }
}

const std::vector<CodeFile*>& ProgramFiles::loaded() {
    if (loaded_) return *loaded_;
    std::vector<CodeFile*> files;
    if (process_) {
        const std::string link = record::process_path(record::live_thread_of(process_), "exe");
        std::error_code failure;
        const std::string path = std::filesystem::read_symlink(link, failure);
        if (failure) throw Error("cannot read " + link + ": " + failure.message() + "; run braid with sudo");
        files.push_back(&open(path, link));
        std::vector<CodeFile*> mapped;
        add_mapped(mapped);
        add_needed(files);
        std::ranges::for_each(mapped, [&](CodeFile* file) { add_once(files, file); });
    } else if (!command_.empty()) {
        const std::string path = interpreter_or_itself(command_);
        files.push_back(&open(path, path));
        std::vector<std::string> preloaded;
        add_colon_list(preloaded, std::getenv("LD_PRELOAD"));
        for (const std::string& name : preloaded) {
            add_once(files, open_library(name, files.front()));
        }
        add_needed(files);
    }
    return loaded_.emplace(std::move(files));
}

std::string ProgramFiles::launcher() {
    if (process_ || loaded().empty()) return {};
    constexpr std::string_view wrappers[] = {"bash",    "cargo",   "chrt",    "dash",    "env",     "ionice",
                                             "make",    "nice",    "nohup",   "numactl", "runuser", "setarch",
                                             "setpriv", "setsid",  "sh",      "stdbuf",  "sudo",    "taskset",
                                             "time",    "timeout", "unshare", "xargs",   "zsh"};
    const std::string_view name = std::string_view(command_).substr(command_.rfind('/') + 1);
    return loaded().front()->path() != command_ || std::ranges::count(wrappers, name) != 0 ? command_ : "";
}

CodeFile& ProgramFiles::find(const std::string& name) {
    const bool is_path = contains(name, "/");
    for (CodeFile* file : loaded()) {
        if (is_path ? file->path() == name || file->path() == name + " (deleted)"
                    : is_short_name_of(name, file->path()))
            return *file;
    }
    if (is_path) return open(name, name);
    try {
        const std::string path = record::find_command(name);
        return open(path, path);
    } catch (const record::LaunchError&) {
        if (access(name.c_str(), F_OK) == 0) return open(name, name);
    }
    const CodeFile* program = loaded().empty() ? nullptr : loaded().front();
    for (const std::string& folder : library_folders(program)) {
        for (const FolderEntry& entry : list_folder_if_any(folder)) {
            CodeFile* file = is_short_name_of(name, entry.name) ? open_library(entry.path, program) : nullptr;
            if (file) return *file;
        }
    }
    throw Error("there is no program or library named " + name + "; give its path");
}

std::vector<std::pair<CodeFile*, CodeRange>> ProgramFiles::resolve(CodeFile& file, std::string_view name) {
    const auto [scope, is_new] = scopes_.try_emplace(&file);
    if (is_new) {
        // Another program has a scope of its own, but a library shares that of the one that loads it.
        if (!file.elf().find_section(".interp") || std::ranges::count(loaded(), &file) != 0)
            scope->second = loaded();
        add_once(scope->second, &file);
        add_needed(scope->second);
    }
    std::vector<std::pair<CodeFile*, CodeRange>> found;
    for (CodeFile* each : scope->second) {
        const symbols::Section* exported = each->elf().find_section(".dynsym");
        if (!exported) continue;
        for (const symbols::SymbolEntry& symbol : each->elf().symbols(*exported)) {
            if (symbol.section == SHN_UNDEF || symbol.name != name) continue;
            if (symbol.type != STT_FUNC) return {};
            found.push_back({each, {symbol.value, symbol.value + symbol.size, symbol.name}});
        }
        if (!found.empty()) break;
    }
    return found;
}

}  // namespace braid::probes
