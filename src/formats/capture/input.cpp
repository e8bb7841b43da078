#include "formats/capture/input.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>

#include "base/error.hpp"

namespace braid::capture {

Input::Input(const std::vector<std::string>& paths) : name_(paths[0] == "-" ? "standard input" : paths[0]) {
    struct stat status = {};
    const bool is_live = paths[0] == "-" || (stat(paths[0].c_str(), &status) == 0 &&
                                             (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode)));
    if (is_live && paths.size() == 1) {
        stream_ =
            Descriptor(paths[0] == "-" ? dup(STDIN_FILENO) : open(paths[0].c_str(), O_RDONLY | O_NOCTTY));
        if (!stream_) throw_errno("cannot open " + name_);
        return;
    }
    for (const std::string& path : paths) {
        files_.emplace_back(path);
    }
}

std::optional<Bytes> Input::whole() const {
    return files_.size() == 1 ? std::optional(files_[0].bytes()) : std::nullopt;
}

std::vector<Bytes> Input::files() const {
    std::vector<Bytes> parts(files_.size());
    std::ranges::transform(files_, parts.begin(), &MappedFile::bytes);
    return parts;
}

Bytes Input::peek(std::size_t size, bool& more) {
    if (!stream_) {
        const Bytes bytes = files_[0].bytes();
        more = size < bytes.size();
        return bytes.first(std::min(size, bytes.size()));
    }
    ended_ = ended_ || !read_some(head_);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
    pollfd request = {stream_.get(), POLLIN, 0};
    while (!ended_ && head_.size() < size && std::chrono::steady_clock::now() < deadline &&
           poll(&request, 1, 100) > 0) {
        ended_ = !read_some(head_);
    }
    more = !ended_ || size < head_.size();
    return Bytes(head_).first(std::min(size, head_.size()));
}

void Input::read(const std::function<void(Bytes)>& take) {
    for (const MappedFile& file : files_) {
        take(file.bytes());
    }
    if (!stream_) return;
    do {
        take(head_);
        head_.clear();
    } while (!ended_ && read_some(head_));
}

/// Appends to `buffer`, or returns false at the end.
bool Input::read_some(std::vector<std::uint8_t>& buffer) const {
    std::uint8_t piece[64 << 10];
    for (;;) {
        const ssize_t size = ::read(stream_.get(), piece, sizeof piece);
        if (size < 0 && errno == EINTR) continue;
        if (size < 0) throw_errno("cannot read " + name_);
        buffer.insert(buffer.end(), piece, piece + size);
        return size != 0;
    }
}

}  // namespace braid::capture
