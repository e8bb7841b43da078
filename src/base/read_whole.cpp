#include "base/read_whole.hpp"

#include <fcntl.h>

#include <cerrno>

#include "base/descriptor.hpp"

namespace braid {

std::optional<std::string> read_if_possible(const std::string& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) return std::nullopt;
    std::string text;
    char piece[8192];
    for (ssize_t got = 0; (got = TEMP_FAILURE_RETRY(read(file.get(), piece, sizeof piece))) != 0;) {
        if (got < 0) return std::nullopt;
        text.append(piece, static_cast<std::size_t>(got));
    }
    return text;
}

std::string read_whole(const std::string& path) {
    return read_if_possible(path).value_or("");
}

}  // namespace braid
