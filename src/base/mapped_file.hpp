#pragma once

#include <string>

#include "base/bytes.hpp"

namespace braid {

/// A whole file, mapped for reading. It holds no descriptor, so thousands can be open at once.
class MappedFile {
public:
    MappedFile() = default;
    /// Throws Error if `path` is not a readable regular file.
    explicit MappedFile(std::string path);
    MappedFile(MappedFile&& other) noexcept;
    MappedFile& operator=(MappedFile&& other) noexcept;
    ~MappedFile();

    const std::string& path() const { return path_; }
    Bytes bytes() const { return bytes_; }
    std::string_view text() const { return as_text(bytes_); }

private:
    std::string path_;
    Bytes bytes_;
};

/// For a part of a MappedFile that has been read. It stays readable, and no longer takes memory.
void release_pages(Bytes bytes);

}  // namespace braid
