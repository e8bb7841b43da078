#include "record/kernel/moved_code.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "base/append_bytes.hpp"
#include "kernel_abi/mapping_paths.hpp"
#include "record/kernel/mapped_file_search.hpp"
#include "record/processes.hpp"

namespace braid::record {
namespace {

bool is_of_a_file(const Mapping& mapping) {
    return mapping.path.starts_with('/') && !kernel_abi::is_anonymous_path(mapping.path);
}

/// The record for what `memory` holds of the file that `neighbour` maps; empty if it holds none.
std::string record_of_move(const Mapping& memory, const Mapping& neighbour, const RecordOrigin& origin) {
    const std::optional<ProgramFile> file =
        ProgramFile::open(open_mapped_file({.process = origin.process,
                                            .start = neighbour.start,
                                            .size = neighbour.end - neighbour.start,
                                            .inode = neighbour.inode},
                                           neighbour.path));
    if (!file) return {};
    const auto page = static_cast<std::uint64_t>(getpagesize());
    const std::vector<ProgramFile::Segment> segments = file->loaded_segments();
    for (const ProgramFile::Segment& known : segments) {
        if (neighbour.offset < known.offset / page * page || neighbour.offset >= known.offset + known.size)
            continue;
        const std::uint64_t bias = neighbour.start - (known.address + neighbour.offset - known.offset);
        for (const ProgramFile::Segment& code : segments) {
            const std::uint64_t loaded = code.address + bias;
            const std::uint64_t start = std::max(memory.start, loaded / page * page);
            const std::uint64_t end = std::min(memory.end, (loaded + code.size + page - 1) / page * page);
            const SideRecord::Mapping place{
                origin.process,  origin.process,  start,           end - start, code.offset + start - loaded,
                neighbour.major, neighbour.minor, neighbour.inode, 0,           PROT_READ | PROT_EXEC,
                MAP_PRIVATE};
            if (code.is_code && start < end && compare_with_file(place, *file) == Likeness::same)
                return mapping_record(place, neighbour.path, origin);
        }
    }
    return {};
}

}  // namespace

Likeness compare_with_file(const SideRecord::Mapping& place, const ProgramFile& file) {
    constexpr std::uint64_t block = 4096;
    constexpr std::uint64_t most_blocks = 16;
    constexpr std::size_t piece = 64;
    const std::uint64_t step = std::max<std::uint64_t>(place.size / block / most_blocks, 1) * block;
    unsigned same = 0;
    unsigned other = 0;
    for (std::uint64_t done = 0; done < place.size; done += step) {
        const std::string found = read_memory(static_cast<pid_t>(place.process), place.start + done, block);
        std::string expected(block, '\0');
        if (found.empty() ||
            pread(file.descriptor(), expected.data(), block, static_cast<off_t>(place.offset + done)) < 0)
            return Likeness::unreadable;
        for (std::size_t first = 0; first < block; first += piece) {
            // The copy may not be finished.
            const std::string_view bytes = std::string_view(found).substr(first, piece);
            const std::size_t used = bytes.find_last_not_of('\0') + 1;
            if (used != 0) ++(expected.compare(first, used, bytes.substr(0, used)) == 0 ? same : other);
        }
    }
    // Breakpoints and probes change a few bytes.
    return same + other == 0 ? Likeness::still_empty : same > 4 * other ? Likeness::same : Likeness::other;
}

std::string mapping_record(const SideRecord::Mapping& mapping, std::string_view path,
                           const RecordOrigin& origin, bool is_identified) {
    std::string body;
    append_raw(body, mapping);
    append_terminated(body, path);
    pad_to_words(body);
    append_raw(body, origin);
    return make_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | (is_identified ? has_build_id : 0), body);
}

std::string moved_code_records(pid_t process, RecordOrigin origin) {
    origin.process = origin.thread = static_cast<std::uint32_t>(process);
    const std::vector<Mapping> mappings = mappings_of(process);
    std::string records;
    for (auto memory = mappings.begin(); memory != mappings.end(); ++memory) {
        if (memory->permissions.find('x') == std::string::npos ||
            !(memory->path.empty() || kernel_abi::is_anonymous_path(memory->path)))
            continue;
        const auto before = std::find_if(std::reverse_iterator(memory), mappings.rend(), is_of_a_file);
        const auto after = std::find_if(memory, mappings.end(), is_of_a_file);
        std::string record = before != mappings.rend() ? record_of_move(*memory, *before, origin) : "";
        if (record.empty() && after != mappings.end()) record = record_of_move(*memory, *after, origin);
        records += record;
    }
    return records;
}

}  // namespace braid::record
