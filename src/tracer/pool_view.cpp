#include "tracer/pool_view.hpp"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "tracer/threads.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

constexpr size_t step_size = 65536;

size_t page_size() {
    return static_cast<size_t>(getpagesize());
}

/// A length of zero asks for a second mapping of the same pages.
void* map_again(void* pages, size_t size) {
    // The copy would be locked if the original is.
    syscall(SYS_munlock, pages, page_size());
    void* copy = mremap(pages, 0, size, MREMAP_MAYMOVE);
    return copy == MAP_FAILED ? nullptr : copy;
}

/// Returns false if the file system is full. A store would raise SIGBUS then.
bool allocate(unsigned char* start, size_t size) {
    constexpr int populate_write = 23;  // MADV_POPULATE_WRITE, from Linux 5.14
    constexpr int futex_wake = 1;
    const size_t skipped = reinterpret_cast<uintptr_t>(start) % page_size();
    if (madvise(start - skipped, size + skipped, populate_write) == 0) return true;
    if (errno != EINVAL) return false;
    // To find a shared futex, the kernel has to bring its page in.
    for (unsigned char* page = start - skipped; page < start + size; page += page_size()) {
        if (syscall(SYS_futex, page, futex_wake, 0, nullptr, nullptr, 0) < 0) return false;
    }
    return true;
}

void raise_to(SharedWord& word, uint32_t value) {
    for (uint32_t seen = word.load(); seen < value && !word.replace(seen, value); seen = word.load()) {
    }
}

}  // namespace

bool PoolView::Window::open(int file, uint64_t offset, size_t first_size, size_t whole_size) {
    skipped_ = static_cast<size_t>(offset % page_size());
    whole_size_ = skipped_ + whole_size;
    const size_t size = smaller(skipped_ + first_size, whole_size_);
    mappings_[0] = {static_cast<unsigned char*>(map_unlocked(file, offset - skipped_, size, MAP_SHARED)),
                    size};
    count_.store(mappings_[0].pages != nullptr);
    return mappings_[0].pages != nullptr;
}

void PoolView::Window::close() {
    for (uint32_t index = 0, count = count_.exchange(0); index < count; ++index) {
        munmap(mappings_[index].pages, mappings_[index].size);
    }
}

void PoolView::Window::move_away() {
    for (uint32_t index = 0; index < count_.load(); ++index) {
        Mapping& mapping = mappings_[index];
        void* moved = map_again(mapping.pages, mapping.size);
        const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE;
        if (moved && mmap(mapping.pages, mapping.size, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED)
            mapping.pages = static_cast<unsigned char*>(moved);
    }
}

bool PoolView::Window::reach(size_t size) {
    size += skipped_;
    if (mappings_[count_.load() - 1].size >= size) return true;
    const ProcessLock lock;
    const uint32_t count = count_.load();
    const Mapping& last = mappings_[count - 1];
    if (last.size >= size) return true;
    const size_t wanted = last.size > whole_size_ / growth ? whole_size_ : larger(size, last.size * growth);
    void* pages = wanted >= size && count < sizeof mappings_ / sizeof *mappings_
                      ? map_again(last.pages, wanted)
                      : nullptr;
    if (!pages) return false;
    mappings_[count] = {static_cast<unsigned char*>(pages), wanted};
    count_.store(count + 1);
    return true;
}

template <typename Action>
void PoolView::for_each_window(Action action) {
    action(header_window_);
    action(states_);
    action(descriptions_);
    for (Window& window : chunks_) {
        action(window);
    }
}

const char* PoolView::open(int file) {
    struct {
        uint32_t magic;
        uint32_t version;
        Geometry geometry;
    } start{};
    if (pread(file, &start, sizeof start, 0) < 0) return strerror(errno);
    if (start.magic == __builtin_bswap32(pool_magic))
        return "the recorder has another byte order; use the braid-record that is built for this processor";
    if (start.magic == pool_magic && is_other_version(start.version))
        return "the recorder is another version of braid; use the one that this tracer came with";
    if (start.magic != pool_magic || start.version != layout_version || !start.geometry.valid() ||
        start.geometry.file_size() != size_of_file(file)) {
        return "it is not a braid pool, or is damaged";
    }
    constexpr size_t fixed_size = offsetof(Header, descriptions);
    const size_t states_size = start.geometry.chunk_count() * sizeof(SharedWord);
    if (!header_window_.open(file, 0, fixed_size, fixed_size) ||
        !states_.open(file, sizeof(Header), states_size, states_size))
        return strerror(errno);
    header_ = reinterpret_cast<Header*>(header_window_.start());

    // Emulators cannot map pages again, so there all is mapped at once.
    void* trial = map_again(header_, page_size());
    if (trial) munmap(trial, page_size());
    const auto open_growing = [&](Window& window, uint64_t offset, size_t size) {
        return window.open(file, offset, trial ? step_size / 4 : size, size);
    };
    bool is_open = open_growing(descriptions_, fixed_size, recording::description_space);
    for (uint32_t number = 0; number < band_count && is_open; ++number) {
        Geometry::Band& band = bands_[number] = start.geometry.band(number);
        // A 32-bit program may meet the pool of a 64-bit recorder.
        band.count = static_cast<uint32_t>(smaller<uint64_t>(band.count, largest_pool / band.size));
        is_open = open_growing(chunks_[number], band.offset, size_t{band.size} * larger(band.count, 1U));
    }
    return is_open ? nullptr : strerror(errno);
}

void PoolView::close() {
    for_each_window([](Window& window) { window.close(); });
}

void PoolView::move_away() {
    for_each_window([](Window& window) { window.move_away(); });
    header_ = reinterpret_cast<Header*>(header_window_.start());
}

DescriptionSpace PoolView::description_space() const {
    return {[](const void* view, uint32_t size) {
                Window& window = static_cast<const PoolView*>(view)->descriptions_;
                return window.reach(size) ? window.start() : nullptr;
            },
            this};
}

bool PoolView::extend(uint32_t band, uint32_t known) const {
    const size_t size = bands_[band].size;
    // The first step is one page, since most processes are short and need no more.
    const size_t step = smaller(larger(known * size, page_size()), step_size);
    const auto wanted =
        static_cast<uint32_t>(smaller<size_t>(known + larger<size_t>(step / size, 1), bands_[band].count));
    if (wanted <= known || !chunks_[band].reach(wanted * size) ||
        !allocate(chunks_[band].start() + known * size, (wanted - known) * size)) {
        return false;
    }
    raise_to(header_->reached[band], wanted);
    raise_to(ready_[band], wanted);
    return true;
}

}  // namespace braid::tracer
