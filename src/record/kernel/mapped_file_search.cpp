#include "record/kernel/mapped_file_search.hpp"

#include <sys/stat.h>

#include <ctime>

#include "base/text.hpp"
#include "clock/clock.hpp"
#include "record/processes.hpp"

namespace braid::record {

std::string build_id_of(const SideRecord& mapping) {
    const std::span<const char> field =
        mapping.bytes().subspan(SideRecord::body + offsetof(SideRecord::Mapping, major));
    const auto size = std::min<std::size_t>(static_cast<unsigned char>(field[0]), longest_build_id);
    return mapping.header().misc & has_build_id ? std::string(&field[4], size) : "";
}

void search_mapped_file(const SideRecord& record,
                        const std::function<bool(const std::string& path, const FileVersion&)>& accept) {
    const SideRecord::Mapping mapping = record.mapping();
    const std::string name = record.text();
    const bool is_identified = !build_id_of(record).empty();
    const auto now = static_cast<std::int64_t>(clock::system_time(CLOCK_REALTIME));
    const auto mapped_at =
        now - static_cast<std::int64_t>(clock::system_time(CLOCK_MONOTONIC_RAW) - record.time());
    const auto digits = [](std::uint64_t number) { return to_lower(hexadecimal(number, 1)).substr(2); };

    // The process may see other files than the recorder, and the file may have been deleted.
    const std::string in_its_root = process_path(record.process(), "root" + name);
    const std::string by_address = process_path(
        record.process(), "map_files/" + digits(mapping.start) + "-" + digits(mapping.start + mapping.size));
    for (const std::string* path : {&name, &by_address, &in_its_root}) {
        struct stat status{};
        if (stat(path->c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
        const std::int64_t changed =
            std::int64_t{status.st_ctim.tv_sec} * 1'000'000'000 + status.st_ctim.tv_nsec;
        // A file server's clock may be ahead of ours.
        const bool is_later = changed > mapped_at && changed <= now;
        // A new file often gets the inode of the one that it replaces. An overlay may give a file another
        // number.
        const bool has_inode =
            static_cast<std::uint32_t>(status.st_ino) == static_cast<std::uint32_t>(mapping.inode);
        if (!is_identified && (is_later || (!has_inode && path != &in_its_root))) continue;
        if (accept(*path, {status.st_dev, status.st_ino, changed})) return;
    }
}

}  // namespace braid::record
