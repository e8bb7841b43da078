#pragma once

#include "recording/catalogue.hpp"

namespace braid::tracer {

/// A writer's mappings of the pool. They start small, since mlockall counts a process's whole address space
/// against its limit, and they grow without a descriptor, which the program might have closed.
class PoolView {
public:
    /// Returns what went wrong, or null.
    const char* open(int file);
    void close();
    /// Moves the mappings, and leaves private memory where they were.
    void move_away();

    /// Its `descriptions` are reached through `description_space`.
    recording::Header& header() const { return *header_; }
    recording::DescriptionSpace description_space() const;
    const recording::Geometry::Band& band(uint32_t number) const { return bands_[number]; }
    SharedWord& state(uint32_t chunk) const { return reinterpret_cast<SharedWord*>(states_.start())[chunk]; }

    /// How many chunks of a band are mapped and have memory, so that a store to them cannot fault.
    uint32_t ready(uint32_t band) const { return ready_[band].load(); }
    /// Makes more than `known` ready. Returns false if the band has no more, or there is no memory for them.
    bool extend(uint32_t band, uint32_t known) const;
    /// `place` counts within the band, and is ready.
    recording::ChunkHeader& chunk(uint32_t band, uint32_t place) const {
        return *reinterpret_cast<recording::ChunkHeader*>(chunks_[band].start() +
                                                          size_t{bands_[band].size} * place);
    }

private:
    /// A range of the file. To grow, it is mapped again, and the earlier mappings stay for those who use
    /// them.
    class Window {
    public:
        bool open(int file, uint64_t offset, size_t first_size, size_t whole_size);
        void close();
        void move_away();

        unsigned char* start() const { return mappings_[count_.load(__ATOMIC_ACQUIRE) - 1].pages + skipped_; }
        /// Returns whether `size` bytes are mapped.
        bool reach(size_t size);

    private:
        struct Mapping {
            unsigned char* pages;
            size_t size;
        };

        static constexpr size_t growth = 8;
        Mapping mappings_[10];
        SharedWord count_;
        /// From the start of the first page.
        size_t skipped_;
        size_t whole_size_;
    };

    template <typename Action>
    void for_each_window(Action action);

    recording::Header* header_;
    recording::Geometry::Band bands_[recording::band_count];
    Window header_window_;
    Window states_;
    mutable Window descriptions_;
    mutable Window chunks_[recording::band_count];
    mutable SharedWord ready_[recording::band_count];
};

}  // namespace braid::tracer
