#include "recording/pool.hpp"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace braid::recording {
namespace {

constexpr uint32_t large_enough = 65536;
static_assert(sizeof(ChunkHeader) + BRAID_HEADER_SIZE_ + BRAID_LARGEST_EVENT_ <= large_enough);
static_assert(offsetof(Header, closed) == 160 && sizeof(Header) == 2228736, "this needs a new version");

}  // namespace

Geometry Geometry::for_size(uint64_t bytes, bool short_chunks) {
    bytes = larger(bytes, smallest_pool);
    const bool is_large = bytes >= 4 << 20;
    // When the upper half of the time changes, every thread needs a second chunk before its first is drained.
    const uint32_t small = is_large ? 1024 : 512;
    const uint32_t medium = is_large ? 16384 : 4096;
    const uint32_t large = bytes >= 32 << 20 && !short_chunks ? 4 * large_enough : large_enough;
    const auto small_count = static_cast<uint32_t>(smaller<uint64_t>(bytes / 4 / small, 16384));
    const auto medium_count = static_cast<uint32_t>(smaller<uint64_t>(bytes / 4 / medium, 4096));
    const auto large_count =
        static_cast<uint32_t>((bytes - small * small_count - medium * medium_count) / large);
    return {{{small, small_count}, {medium, medium_count}, {large, large_count}}};
}

bool Geometry::valid() const {
    for (const Tier& tier : tiers) {
        if (tier.size < 64 || tier.size % 64 || tier.size > largest_chunk || !tier.count ||
            tier.count > 1 << 20)
            return false;
    }
    return tiers[tier_count - 1].size >= large_enough && file_size() <= 2 * largest_pool;
}

uint32_t Geometry::first_chunk(uint32_t tier) const {
    uint32_t first = 0;
    for (uint32_t lower = 0; lower < tier; ++lower) {
        first += tiers[lower].count;
    }
    return first;
}

uint64_t Geometry::data_offset() const {
    constexpr uint64_t largest_page = 65536;
    return (sizeof(Header) + chunk_count() * sizeof(SharedWord) + largest_page - 1) / largest_page *
           largest_page;
}

uint64_t Geometry::file_size() const {
    uint64_t size = data_offset();
    for (const Tier& tier : tiers) {
        size += uint64_t{tier.size} * tier.count;
    }
    return size;
}

bool is_pool_file(int file) {
    uint32_t start[16] = {};
    const ssize_t size = pread(file, start, sizeof start, 0);
    return size == 0 || (size == sizeof start && start[0] == pool_magic) ||
           (size == sizeof start && start[0] == 0 && start[1] <= layout_version &&
            lseek(file, 0, SEEK_END) > static_cast<off_t>(sizeof(Header)));
}

int Pool::create(int file, const Geometry& geometry, const Options& options, const clock::Settings& clock) {
    int failure = EINTR;
    while (failure == EINTR) {
        failure = posix_fallocate(file, 0, static_cast<off_t>(geometry.file_size()));
    }
    // Creating the pages now makes the writers' faults cheap: each then maps many pages at a time, and has
    // none to clear.
    if (!failure) failure = map(file, geometry, MAP_SHARED | (options.self_draining ? 0 : MAP_POPULATE));
    if (failure) return failure;
    header_->version = layout_version;
    header_->geometry = geometry;
    header_->options = options;
    header_->pid_namespace = pid_namespace();
    header_->clock = clock;
    header_->magic = pool_magic;
    return 0;
}

const char* Pool::join(int file) {
    struct {
        uint32_t magic;
        uint32_t version;
        Geometry geometry;
    } start{};
    struct stat status{};
    if (pread(file, &start, sizeof start, 0) < 0 || fstat(file, &status) != 0) return strerror(errno);
    const Incompatibility mismatch = Incompatibility::of_file(file, pool_magic);
    if (mismatch.byte_order)
        return "the recorder has another byte order; use the braid-record that is built for this processor";
    if (mismatch) return "the recorder is another version of braid; use the one that this tracer came with";
    if (start.magic != pool_magic || start.version != layout_version || !start.geometry.valid() ||
        start.geometry.file_size() != static_cast<uint64_t>(status.st_size)) {
        return "it is not a braid pool, or is damaged";
    }
    const int failure = map(file, start.geometry, MAP_SHARED);
    return failure ? strerror(failure) : nullptr;
}

int Pool::map(int file, const Geometry& geometry, int flags) {
    void* start = mmap(nullptr, geometry.file_size(), PROT_READ | PROT_WRITE, flags, file, 0);
    if (start == MAP_FAILED) return errno;
    header_ = static_cast<Header*>(start);
    geometry_ = geometry;
    return 0;
}

void Pool::unmap() {
    if (header_) munmap(header_, geometry_.file_size());
    header_ = nullptr;
}

void Pool::move_away() {
    const size_t size = geometry_.file_size();
    // A length of zero asks for a second mapping of the same pages.
    void* moved = mremap(header_, 0, size, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) return;
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
    if (mmap(header_, size, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED)
        header_ = static_cast<Header*>(moved);
}

Pool::Chunk Pool::chunk(uint32_t index) const {
    unsigned char* place = reinterpret_cast<unsigned char*>(header_) + geometry_.data_offset();
    const Geometry::Tier* tier = geometry_.tiers;
    for (; index >= tier->count; ++tier) {
        place += size_t{tier->size} * tier->count;
        index -= tier->count;
    }
    return {reinterpret_cast<ChunkHeader*>(place + size_t{tier->size} * index), tier->size};
}

void Pool::wake_recorder() const {
    if (header_->doorbell.load() && header_->doorbell.exchange(0)) wake_all(header_->doorbell);
}

void Pool::wake_writers() const {
    header_->freed.add(1);
    if (header_->waiting.exchange(0)) wake_all(header_->freed);
}

bool Pool::add_rule(bool enable, const char* glob, size_t length) const {
    const uint32_t used = header_->rules_size.load();
    if (used > rule_space || rule_size(length) > rule_space - used) return false;
    header_->rules[used] = enable ? '+' : '-';
    memcpy(header_->rules + used + 1, glob, length);
    header_->rules[used + 1 + length] = '\n';
    header_->rules_size.store(static_cast<uint32_t>(used + rule_size(length)));
    return true;
}

}  // namespace braid::recording
