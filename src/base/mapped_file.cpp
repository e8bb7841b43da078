#include "base/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/file_limit.hpp"
#include "base/mapping_watch.hpp"
#include "base/quantity.hpp"

namespace braid {
namespace {

/// Linux allows a process 65,530 mappings by default, and memory cannot be allocated once they are used up.
constexpr std::size_t most_mapped_files = 50'000;

std::atomic<std::size_t> mapped_files = 0;

}  // namespace

void check_file_limit(std::size_t count, const std::string& place) {
    if (mapped_files + count <= most_mapped_files) return;
    throw Error(place + ": over " + format_count(most_mapped_files) +
                " files would be open at once; read fewer traces or streams at a time");
}

MappedFile::MappedFile(std::string path) : path_(std::move(path)) {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    const Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0) throw_errno("cannot open " + path_);
    if (!S_ISREG(status.st_mode)) throw Error("cannot read " + path_ + ": it is not a regular file");
    if (status.st_size == 0) return;
    if (!std::in_range<std::size_t>(status.st_size)) throw_errno("cannot map " + path_, EFBIG);
    check_file_limit(1, path_);
    const auto size = static_cast<std::size_t>(status.st_size);
    void* start = mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), 0);
    if (start == MAP_FAILED) throw_errno("cannot map " + path_);
    bytes_ = {static_cast<const std::uint8_t*>(start), size};
    ++mapped_files;
    watch_mapping(path_, bytes_);
}

MappedFile::MappedFile(MappedFile&& other) noexcept
    : path_(std::move(other.path_)), bytes_(std::exchange(other.bytes_, {})) {}

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
    std::swap(path_, other.path_);
    std::swap(bytes_, other.bytes_);
    return *this;
}

MappedFile::~MappedFile() {
    if (bytes_.empty()) return;
    unwatch_mapping(bytes_.data());
    --mapped_files;
    munmap(const_cast<std::uint8_t*>(bytes_.data()), bytes_.size());
}

void release_pages(Bytes bytes) {
    const auto page_size = static_cast<std::uintptr_t>(getpagesize());
    const std::size_t skew = reinterpret_cast<std::uintptr_t>(bytes.data()) % page_size;
    madvise(const_cast<std::uint8_t*>(bytes.data() - skew), bytes.size() + skew, MADV_DONTNEED);
}

}  // namespace braid
