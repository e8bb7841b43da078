#include "store/segments.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "base/error.hpp"

namespace braid::store {
namespace {

constexpr std::size_t segment_size = std::size_t{16} << 20;

}  // namespace

Segments::~Segments() {
    for (std::byte* segment : segments_) {
        munmap(segment, segment_size);
    }
}

const void* Segments::keep(const void* data, std::size_t size) {
    const std::size_t padded = (size + 7) & ~std::size_t{7};
    if (padded > room_.size()) add_segment();
    void* copy = std::memcpy(room_.data(), data, size);
    room_ = room_.subspan(padded);
    return copy;
}

void Segments::add_segment() {
    void* segment = nullptr;
    if (segments_.size() * segment_size < private_budget_) {
        segment = mmap(nullptr, segment_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    } else {
        // Not /tmp, which is often memory.
        const char* chosen = std::getenv("TMPDIR");
        const std::string folder = chosen && *chosen ? chosen : "/var/tmp";
        const std::string action = "cannot keep the index in " + folder + " (TMPDIR)";
        if (!file_) {
            std::string path = folder + "/braid-XXXXXX";
            file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
            if (!file_) throw_errno(action);
            unlink(path.c_str());
        }
        // A full disk must be an error here, and not a signal at some later write.
        if (const int code = posix_fallocate(file_.get(), file_size_, segment_size))
            throw_errno(action, code);
        segment = mmap(nullptr, segment_size, PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), file_size_);
        file_size_ += segment_size;
    }
    if (segment == MAP_FAILED) throw_errno("cannot get memory for the index");
    segments_.push_back(static_cast<std::byte*>(segment));
    room_ = {segments_.back(), segment_size};
}

}  // namespace braid::store
