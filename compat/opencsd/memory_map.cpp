#include "opencsd/memory_map.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <braid/coresight/memory.hpp>

#include <algorithm>

#include "base/descriptor.hpp"

namespace braid::opencsd {
namespace {

/// Read, not mapped: a file that shrank would end the client with a signal. Empty unless the file has it all.
std::string read_region(const Descriptor& file, std::uint64_t file_size,
                        const ocsd_file_mem_region_t& region) {
    const std::uint64_t left = file_size - std::min<std::uint64_t>(region.file_offset, file_size);
    if (region.region_size > left) return {};
    std::string bytes(region.region_size != 0 ? region.region_size : left / 2 * 2, '\0');
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t got = pread(file.get(), &bytes[done], bytes.size() - done,
                                  static_cast<off_t>(region.file_offset + done));
        if (got <= 0) return {};
        done += static_cast<std::size_t>(got);
    }
    return bytes;
}

}  // namespace

ocsd_err_t MemoryMap::add(Range range) {
    if (range.first >= range.last || range.first % 2 != 0 || range.last % 2 != 1)
        return OCSD_ERR_MEM_ACC_RANGE_INVALID;
    // Before version 1.5, "any" had no bits for the realm and root spaces.
    if (range.spaces == 0x1f) range.spaces = coresight::Space::any;
    for (const Range& other : ranges_) {
        if (range.spaces & other.spaces && range.first <= other.last && other.first <= range.last)
            return OCSD_ERR_MEM_ACC_OVERLAP;
    }
    callback_count_ += range.is_callback;
    ranges_.push_back(std::move(range));
    return OCSD_OK;
}

ocsd_err_t MemoryMap::add_bytes(std::uint64_t address, unsigned spaces, Bytes bytes,
                                const std::shared_ptr<const void>& owner) {
    if (bytes.empty()) return OCSD_ERR_MEM_ACC_RANGE_INVALID;
    const auto copy = [address, bytes, owner](std::uint64_t from, std::span<std::uint8_t> buffer, auto...) {
        std::ranges::copy(bytes.subspan(from - address, buffer.size()), buffer.begin());
        return buffer.size();
    };
    return add({address, address + bytes.size() - 1, spaces, copy});
}

ocsd_err_t MemoryMap::add_file(const char* path, unsigned spaces,
                               std::span<const ocsd_file_mem_region_t> regions) {
    const Descriptor file(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
        return OCSD_ERR_MEM_ACC_FILE_NOT_FOUND;
    const std::size_t old_count = ranges_.size();
    for (const ocsd_file_mem_region_t& region : regions) {
        const auto copy = std::make_shared<std::string>(read_region(file, status.st_size, region));
        if (const ocsd_err_t failure = add_bytes(region.start_address, spaces, as_bytes(*copy), copy)) {
            ranges_.resize(old_count);
            return failure;
        }
    }
    return OCSD_OK;
}

ocsd_err_t MemoryMap::remove(std::uint64_t address, unsigned spaces) {
    const auto found = std::ranges::find_if(ranges_, [&](const Range& range) {
        return range.spaces & spaces && range.first <= address && address <= range.last;
    });
    if (found == ranges_.end()) return OCSD_ERR_INVALID_PARAM_VAL;
    callback_count_ -= found->is_callback;
    ranges_.erase(found);
    return OCSD_OK;
}

std::size_t MemoryMap::read(std::uint64_t address, std::span<std::uint8_t> buffer, unsigned space,
                            std::uint8_t source) const {
    for (const Range& range : ranges_) {
        if (!(range.spaces & space) || address < range.first || address > range.last) continue;
        const std::uint64_t size = std::min<std::uint64_t>(buffer.size() - 1, range.last - address) + 1;
        return range.read(address, buffer.first(size), space, source);
    }
    return 0;
}

}  // namespace braid::opencsd
