#include "simulate/images.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"

namespace braid::simulate {

Images::Images(const std::string& program, std::string sysroot)
    : sysroot_(std::move(sysroot)), first_files_{program} {
    const symbols::ElfFile file(program);
    machine_ = file.machine();
    if (const symbols::Section* interpreter = file.find_section(".interp")) {
        const std::string_view path = as_text(interpreter->bytes);
        first_files_.push_back(resolve(std::string(path.substr(0, path.find('\0')))));
    }
}

std::string Images::resolve(const std::string& path) const {
    return path.starts_with('/') && access((sysroot_ + path).c_str(), F_OK) == 0 ? sysroot_ + path : path;
}

void Images::mention(std::string_view path) {
    mentioned_.emplace_front(path);
    if (mentioned_.size() > 256) mentioned_.pop_back();
}

bool Images::identify(Mapping& mapping) {
    while (!first_files_.empty()) {
        if (try_file(first_files_.front(), mapping)) return true;
        first_files_.pop_front();
    }
    // The dynamic loader maps one library before it opens the next.
    return std::ranges::any_of(mentioned_,
                               [&](const std::string& path) { return try_file(resolve(path), mapping); });
}

bool Images::try_file(const std::string& path, Mapping& mapping) try {
    symbols::ElfFile file(path);
    const std::unique_ptr<char, void (*)(void*)> real_path(realpath(path.c_str(), nullptr), std::free);
    const bool has_code = std::ranges::any_of(file.segments(), [&](const symbols::Segment& segment) {
        return segment.executable && segment.file_offset / 4096 * 4096 == mapping.offset;
    });
    const bool is_repeated = !first_files_.empty() && real_path && !mapped_.empty() &&
                             mapped_.front().first.path == real_path.get() &&
                             mapped_.front().first.offset == mapping.offset;
    if (!real_path || file.machine() != machine_ || !has_code || is_repeated) return false;
    mapping.path = real_path.get();
    mapping.build_id = file.build_id();
    mapping.size =
        (std::min<std::uint64_t>(mapping.size, file.bytes().size() - mapping.offset) + 4095) / 4096 * 4096;
    mapped_.emplace_front(mapping, std::move(file));
    return true;
} catch (const Error&) {
    return false;
}

bool Images::hold(const Listing& listing) const {
    const std::uint64_t address = listing.block.instructions.front();
    for (const auto& [mapping, file] : mapped_) {
        if (address - mapping.address >= mapping.size) continue;
        const std::uint64_t offset = address - mapping.address + mapping.offset;
        return offset < file.bytes().size() &&
               as_text(file.bytes().subspan(offset)).starts_with(listing.code);
    }
    return false;
}

}  // namespace braid::simulate
