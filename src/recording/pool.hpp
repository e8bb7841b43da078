#pragma once

#include <braid/detail/writer.h>

#include "clock/clock.hpp"
#include "recording/layout.hpp"
#include "recording/system.hpp"

// The pool: one file that every traced process and the recorder map. It is a Header, a state word for each
// chunk, and the chunks. The file is sparse: a chunk gets its memory when a writer first needs it. Programs
// carry this layout, so any change to it needs a new `layout_version`.

namespace braid::recording {

inline constexpr uint64_t smallest_pool = 256 << 10;
inline constexpr uint64_t largest_pool = sizeof(size_t) == 8 ? uint64_t{16} << 30 : 1 << 30;
inline constexpr uint32_t largest_chunk = 1 << 24;
inline constexpr uint32_t most_descriptions = 16384;
inline constexpr uint32_t description_space = 2 << 20;
inline constexpr uint32_t loss_slots = 1024;
inline constexpr uint32_t rule_space = 32768;
inline constexpr uint32_t tier_count = 3;
/// The last chunks of the first tier hold no events, so that a Note finds room when the pool is full.
inline constexpr uint32_t note_count = 8192;
inline constexpr uint32_t note_band = tier_count;
inline constexpr uint32_t band_count = tier_count + 1;
/// Two processors' counters may differ by this part of a second. A longer step is a break of the clock.
inline constexpr uint32_t skews_per_second = 10;

/// A description's place in the table gives it two IDs, since a span needs one for its end. The two lowest
/// are the recorder's own events.
inline constexpr uint32_t first_id = 2;
inline constexpr uint32_t id_limit = first_id + 2 * most_descriptions;

/// Bytes of the pool file that are locked: by a live recorder, by whoever is draining, and (shared) by each
/// process that records itself.
inline constexpr int recorder_lock = 0;
inline constexpr int drain_lock = 1;
inline constexpr int member_lock = 2;

/// Chunks come in three sizes: small for the many quiet threads, large for the few busy ones.
struct Geometry {
    struct Tier {
        uint32_t size;
        uint32_t count;
    } tiers[tier_count];

    /// `short_chunks` is for a recording that is cut into small pieces, none of which can be less than a
    /// chunk.
    static Geometry for_size(uint64_t bytes, bool short_chunks = false);
    bool valid() const;
    uint32_t first_chunk(uint32_t tier) const;
    uint32_t chunk_count() const { return first_chunk(tier_count); }
    /// Chunks with one size and use: a tier's for events, or the notes.
    struct Band {
        uint32_t first;
        uint32_t count;
        uint32_t size;
        uint64_t offset;
    };
    Band band(uint32_t number) const;
    uint64_t data_offset() const;
    uint64_t file_size() const;
};

/// A chunk's state word. Only its thread seals it, only the recorder frees it.
struct ChunkState {
    static constexpr uint32_t free = 0;
    static constexpr uint32_t sealed = 1;
    /// The thread ID is from another PID namespace, so the recorder cannot tell whether it lives.
    static constexpr uint32_t foreign = 2;
    static constexpr uint32_t thread_shift = 2;
};

struct ChunkHeader {
    /// From the chunk's start, and always the end of a whole event. Zero before the first.
    SharedWord committed;
    uint32_t process;
    uint32_t thread;
    /// Orders the chunks of a thread when their times are equal, or cannot be trusted.
    uint32_t sequence;
    /// The upper half of every event's time. A thread takes a new chunk when that changes.
    uint32_t time_high;
    /// While leased, it differs before and after an exec, which the process ID does not. Once sealed, it is
    /// Header::next_sequence at that moment.
    uint32_t stamp;
    /// Stored last, and cleared when the chunk is freed, so that other processes can rely on the rest.
    SharedWord pid_namespace;
};

/// What a thread tells the drain outside its events. `chunk.committed` holds the kind.
struct Note {
    enum Kind : uint32_t {
        /// The thread dropped `number` events from `first` to `last`. It is sealed when the thread goes on.
        hole = 1,
        /// The request with this `number` came at `first`.
        snapshot,
        /// The thread asks for its IDs in the recorder's PID namespace. `process` and then `number` get them.
        question,
        /// The process has joined the recording.
        greeting,
    };
    /// For a question.
    static constexpr uint32_t no_answer = UINT32_MAX;

    ChunkHeader chunk;
    SharedWord number;
    Aligned64 first;
    Aligned64 last;
    uint32_t process;
};

/// Dropped events that no Note holds. Tracers count them in the last slot; those of layout 1 took one for
/// each thread.
struct alignas(32) Loss {
    SharedWord count;
    uint32_t process;
    uint32_t thread;
    SharedWord time_high;
    SharedWord time_low;
};

/// What a writer does when the pool is full.
enum class WhenFull : uint32_t { drop, block, wait };

struct Options {
    WhenFull when_full = WhenFull::wait;
    uint32_t functions = 0;
    /// Threads record their own names, because there are no kernel events to name them.
    uint32_t thread_names = 0;
    /// There is no recorder; the programs drain the pool themselves.
    uint32_t self_draining = 0;
    uint32_t highest_level = UINT32_MAX;
};

struct Header {
    uint32_t magic;
    uint32_t version;
    Geometry geometry;
    Options options;
    uint32_t pid_namespace;
    clock::Settings clock;
    SharedWord closed;
    uint32_t takes_snapshots;
    /// Of the clock, as the drain found it.
    Aligned64 frequency;
    /// The CTF trace with which this recording began, and the one that is being written.
    uint32_t first_trace;
    SharedWord trace;
    /// The process that the recorder follows; see InvitationAddress.
    uint32_t root;

    alignas(64) clock::Extension extension;
    /// The futex on which the recorder sleeps. It is 1 while the recorder may be asleep, and a writer clears
    /// it to wake the recorder.
    alignas(64) SharedWord doorbell;
    SharedWord heartbeat;
    SharedWord snapshot_requests;
    SharedWord snapshots_taken;
    /// Set by writers, and cleared by the recorder.
    SharedWord has_question;
    SharedWord clock_stepped_back;
    /// One more than the `progress` at which a writer gave up waiting, so that the others need not wait.
    SharedWord stalled_at;
    /// How many chunks of each band have ever been used.
    SharedWord reached[band_count];
    /// Rises whenever chunks are freed. Writers that found none wait for it.
    alignas(64) SharedWord freed;
    SharedWord waiting;
    /// Without a recorder: whether a deputy runs, and how many requests it has from processes that are
    /// ending.
    SharedWord has_deputy;
    SharedWord leavers;
    alignas(64) SharedWord next_sequence;

    alignas(64) SharedWord losses_used;
    Loss losses[loss_slots];

    /// Lines of `+GLOB` and `-GLOB`, only ever appended; the last that matches decides.
    SharedWord rules_size;
    char rules[rule_space];

    SharedWord refused_descriptions;
    SharedWord descriptions_used;
    /// A hash table of offsets into `descriptions`; zero is empty.
    SharedWord description_table[most_descriptions];
    alignas(64) unsigned char descriptions[description_space];

    /// Changes for as long as the recorder works.
    uint32_t progress() const { return heartbeat.load() + freed.load(); }
    /// Wakes the recorder if it sleeps.
    void wake_recorder();
    /// Tells the writers that chunks are free, or that the pool has closed.
    void wake_writers();
    /// Returns false when there is no room left.
    bool add_rule(bool enable, const char* glob, size_t length);
};

/// What a glob takes of `rule_space`.
constexpr size_t rule_size(size_t glob_length) {
    return glob_length + 2;
}

/// Whether a file is a pool, or one whose making was cut short.
bool is_pool_file(int file);

/// A mapping of the whole pool. It keeps its own copy of the geometry, so a program that overwrites the
/// header cannot make it reach outside the mapping.
class Pool {
public:
    /// Sizes and maps an empty file, and allocates its header and first chunks. Returns an errno value.
    int create(int file, const Geometry& geometry, const Options& options, const clock::Settings& clock);
    /// Returns an errno value.
    int map(int file, const Geometry& geometry, int flags);
    void unmap();

    Header& header() const { return *header_; }
    const Geometry& geometry() const { return geometry_; }
    SharedWord& state(uint32_t chunk) const { return reinterpret_cast<SharedWord*>(header_ + 1)[chunk]; }

    struct Chunk {
        ChunkHeader* header;
        uint32_t size;
        unsigned char* bytes() const { return reinterpret_cast<unsigned char*>(header); }
    };
    Chunk chunk(uint32_t index) const;

private:
    Header* header_ = nullptr;
    Geometry geometry_{};
};

}  // namespace braid::recording
