#include "record/kernel/mapped_files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <array>
#include <fstream>

#include "base/append_bytes.hpp"
#include "base/read_whole.hpp"
#include "base/text.hpp"
#include "clock/clock.hpp"
#include "record/etm/elf_outline.hpp"
#include "record/kernel/program_file.hpp"
#include "record/processes.hpp"
#include "recording/mailbox.hpp"

namespace braid::record {
namespace {

constexpr std::uint16_t has_build_id = 1 << 14;  // PERF_RECORD_MISC_MMAP_BUILD_ID, from Linux 5.12
constexpr std::size_t longest_build_id = 20;

std::int64_t nanoseconds_of(const timespec& time) {
    return std::int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec;
}

std::string digits_of(std::uint64_t number, int width = 1) {
    return to_lower(hexadecimal(number, width)).substr(2);
}

/// One that only declares events has none.
bool has_own_tracer(const ProgramFile& file, bool of_this_version) {
    const recording::Mailbox blank;
    const std::string_view start(reinterpret_cast<const char*>(&blank),
                                 sizeof blank.signature + (of_this_version ? sizeof blank.version : 0));
    return (file.has_section(".braid.places") || file.has_section("braid_events") ||
            file.has_section("braid_lttng")) &&
           file.section_holds(".data", start);
}

/// Empty unless the kernel has put one in.
std::string build_id_of(const SideRecord& mapping) {
    const std::span<const char> field =
        mapping.bytes().subspan(SideRecord::body + offsetof(SideRecord::Mapping, major));
    const auto size = std::min<std::size_t>(static_cast<unsigned char>(field[0]), longest_build_id);
    return mapping.header().misc & has_build_id ? std::string(&field[4], size) : "";
}

void put_build_id(const SideRecord& mapping, std::string_view id) {
    std::array<char, 4 + longest_build_id> field{static_cast<char>(std::min(id.size(), longest_build_id))};
    id.copy(&field[4], longest_build_id);
    mapping.write(SideRecord::body + offsetof(SideRecord::Mapping, major), field);
    mapping.write(offsetof(perf_event_header, misc),
                  static_cast<std::uint16_t>(mapping.header().misc | has_build_id));
}

}  // namespace

MappedFiles::MappedFiles(const Options& options, const std::string& folder)
    : samples_(options.has_stacks()), follows_functions_(options.functions) {
    if (samples_ || follows_functions_) keeper_.emplace(folder);
}

MappedFiles::File MappedFiles::examine(const std::string& path, std::string_view name, bool keeps_names) {
    std::optional<ProgramFile> opened =
        ProgramFile::open(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)));
    if (!opened) return {};
    name.remove_prefix(name.rfind('/') + 1);
    const bool is_tracer = name.starts_with("libbraid.so");
    // The C library has hooks of its own.
    const bool is_libc = name.starts_with("libc.so") || name.starts_with("libc-") || name.starts_with("ld-");
    File file{.build_id = opened->build_id().substr(0, longest_build_id),
              .has_tracer = is_tracer || has_own_tracer(*opened, false),
              .is_instrumented = follows_functions_ && !is_tracer && !is_libc &&
                                 opened->mentions("__cyg_profile_func_enter"),
              .is_static = !opened->has_section(".interp") && name.find(".so") == std::string_view::npos};
    file.is_of_other_version = file.has_tracer && !is_tracer && !has_own_tracer(*opened, true);
    const bool needs_names = samples_ || file.is_instrumented;
    if (file.build_id.empty() && needs_names) file.hash = opened->hash_of_code();
    if (!needs_names || !keeps_names || !keeper_) return file;
    keeper_->keep(
        file.build_id.empty() ? digits_of(file.hash, 16) : spell_build_id(file.build_id),
        [kept = std::make_shared<ProgramFile>(std::move(*opened))] { return kept->symbols_alone(); });
    return file;
}

const MappedFiles::File& MappedFiles::find(const SideRecord& record, bool keeps_names) {
    static const File missing;
    const SideRecord::Mapping mapping = record.mapping();
    const std::string name = record.text();
    const std::string build_id = build_id_of(record);
    const auto now = static_cast<std::int64_t>(clock::system_time(CLOCK_REALTIME));
    const auto mapped_at =
        now - static_cast<std::int64_t>(clock::system_time(CLOCK_MONOTONIC_RAW) - record.time());
    // A file server's clock may be ahead of ours.
    const auto is_later = [&](const timespec& time) {
        return nanoseconds_of(time) > mapped_at && nanoseconds_of(time) <= now;
    };

    // The process may see other files than the recorder, and the file may have been deleted.
    const std::string in_its_root = process_path(record.process(), "root" + name);
    const std::string by_address =
        process_path(record.process(),
                     "map_files/" + digits_of(mapping.start) + "-" + digits_of(mapping.start + mapping.size));
    for (const std::string* path : {&name, &by_address, &in_its_root}) {
        struct stat status{};
        if (stat(path->c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
        // A new file often gets the inode of the one that it replaces. An overlay may give a file another
        // number.
        const bool has_inode =
            static_cast<std::uint32_t>(status.st_ino) == static_cast<std::uint32_t>(mapping.inode);
        if (build_id.empty() && (is_later(status.st_ctim) || (!has_inode && path != &in_its_root))) continue;
        const auto [found, is_new] =
            files_.try_emplace({status.st_dev, status.st_ino, nanoseconds_of(status.st_ctim), keeps_names});
        if (is_new) found->second = examine(*path, name, keeps_names);
        if (build_id.empty() || found->second.build_id == build_id) return found->second;
    }
    return missing;
}

const MappedFiles::File& MappedFiles::identify(const SideRecord& mapping, bool keeps_names) {
    static const File none;
    const std::string_view path = mapping.text();
    if (!path.starts_with('/') || path.starts_with("//")) return none;
    // Without our asking, the flag is left over from another tracer's record.
    if (!samples_ && !follows_functions_)
        mapping.write(offsetof(perf_event_header, misc),
                      static_cast<std::uint16_t>(mapping.header().misc & ~has_build_id));
    const File& file = find(mapping, keeps_names);
    if (mapping.header().misc & has_build_id) return file;
    if (!file.build_id.empty()) {
        put_build_id(mapping, file.build_id);
    } else if (samples_ || follows_functions_) {
        SideRecord::Mapping fields = mapping.mapping();
        fields.major = fields.minor = kernel_abi::hashed_file_device;
        fields.inode = file.hash;
        mapping.write(SideRecord::body, fields);
    }
    return file;
}

std::string MappedFiles::identify_kernel(std::uint64_t identifier) {
    if (!samples_ || !keeper_) return {};
    // Whether it shows addresses is settled when it is opened, so it can be read on after root's rights are
    // gone.
    const auto symbols = std::make_shared<std::ifstream>("/proc/kallsyms");
    std::string anchor;
    while (std::getline(*symbols, anchor) && !anchor.ends_with(" _text") && !anchor.ends_with(" _stext")) {
    }
    const std::uint64_t start = *symbols ? std::strtoull(anchor.c_str(), nullptr, 16) : 0;
    if (start == 0) return {};
    keeper_->keep("kallsyms", [symbols, anchor] {
        std::string text = anchor + "\n";
        for (std::string line; std::getline(*symbols, line);) {
            const std::size_t kind = line.find(' ') + 1;
            if (kind != 0 && kind < line.size() &&
                std::string_view("tTwW").find(line[kind]) != std::string_view::npos)
                text.append(line).push_back('\n');
        }
        return text;
    });

    std::string body;
    append_raw(body, SideRecord::Mapping{.process = UINT32_MAX,
                                         .start = start,
                                         .size = ~start,
                                         .offset = start,
                                         .protection = PROT_READ | PROT_EXEC});
    append_terminated(body, "[kernel.kallsyms]" + anchor.substr(anchor.rfind(' ') + 1));
    pad_to_words(body);
    append_raw(body, RecordOrigin{.identifier = identifier});
    std::string record = make_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_KERNEL, body);
    if (const std::string id = find_build_id(as_bytes(read_whole("/sys/kernel/notes")), std::endian::native);
        !id.empty())
        put_build_id(SideRecord(record), id);
    return record;
}

void MappedFiles::wait() {
    if (keeper_) keeper_->wait();
}

}  // namespace braid::record
