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
    const auto small_count = static_cast<uint32_t>(smaller<uint64_t>(bytes / 4 / small, 32768));
    const auto medium_count = static_cast<uint32_t>(smaller<uint64_t>(bytes / 4 / medium, 8192));
    const auto large_count =
        static_cast<uint32_t>((bytes - small * small_count - medium * medium_count) / large);
    return {{{small, small_count + note_count}, {medium, medium_count}, {large, large_count}}};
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

Geometry::Band Geometry::band(uint32_t number) const {
    const uint32_t notes = tiers[0].count > note_count ? note_count : 0;
    if (number == note_band) {
        const uint32_t first = tiers[0].count - notes;
        return {first, notes, tiers[0].size, data_offset() + uint64_t{first} * tiers[0].size};
    }
    uint64_t offset = data_offset();
    for (uint32_t lower = 0; lower < number; ++lower) {
        offset += uint64_t{tiers[lower].size} * tiers[lower].count;
    }
    return {first_chunk(number), tiers[number].count - (number == 0 ? notes : 0), tiers[number].size, offset};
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
    const auto allocate = [file](uint64_t offset, uint64_t size) {
        int failure = EINTR;
        while (failure == EINTR) {
            failure = posix_fallocate(file, static_cast<off_t>(offset), static_cast<off_t>(size));
        }
        return failure;
    };
    int failure = ftruncate(file, static_cast<off_t>(geometry.file_size())) != 0
                      ? errno
                      : allocate(0, geometry.data_offset());
    // However little room there is later, a writer then has a chunk of each size.
    for (uint32_t number = 0; number < band_count && !failure; ++number) {
        const Geometry::Band band = geometry.band(number);
        failure = allocate(band.offset, larger(band.size, large_enough));
    }
    if (!failure) failure = map(file, geometry, MAP_SHARED);
    if (failure) return failure;
    header_->version = layout_version;
    header_->geometry = geometry;
    header_->options = options;
    header_->pid_namespace = pid_namespace();
    header_->clock = clock;
    header_->magic = pool_magic;
    return 0;
}

int Pool::map(int file, const Geometry& geometry, int flags) {
    void* start = map_unlocked(file, 0, static_cast<size_t>(geometry.file_size()), flags);
    if (!start) return errno;
    header_ = static_cast<Header*>(start);
    geometry_ = geometry;
    return 0;
}

void Pool::unmap() {
    if (header_) munmap(header_, geometry_.file_size());
    header_ = nullptr;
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

void Header::wake_recorder() {
    if (doorbell.load() && doorbell.exchange(0)) wake_all(doorbell);
}

void Header::wake_writers() {
    freed.add(1);
    if (waiting.exchange(0)) wake_all(freed);
}

bool Header::add_rule(bool enable, const char* glob, size_t length) {
    const uint32_t used = rules_size.load();
    if (used > rule_space || rule_size(length) > rule_space - used) return false;
    rules[used] = enable ? '+' : '-';
    memcpy(rules + used + 1, glob, length);
    rules[used + 1 + length] = '\n';
    rules_size.store(static_cast<uint32_t>(used + rule_size(length)));
    return true;
}

}  // namespace braid::recording
