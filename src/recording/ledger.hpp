#pragma once

#include "clock/sample.hpp"
#include "recording/pool.hpp"

// The ledger: how far the pool has been drained into which files. It is a file beside the pool, named
// `POOL.ledger`, that a recorded program does not map. So a drain can trust it, and whoever opens it
// after a kill carries on exactly where the last drain stopped.

namespace braid::recording {

inline constexpr uint32_t most_streams = 24576;
inline constexpr uint32_t clock_stream = 0;
inline constexpr uint32_t loss_stream = 1;
inline constexpr uint32_t first_event_stream = 2;
inline constexpr uint64_t smallest_trace_size_limit = 64 << 10;
/// The most fields that one Transaction can set.
inline constexpr uint32_t most_changes = 15;

struct Ledger {
    struct Stream {
        Aligned64 size;
        Aligned64 end_time;
        Aligned64 thread;
        Aligned64 discarded;
    };

    /// How to step over an event: `size` bytes, and then for each step a string or sequence and more bytes.
    struct EventClass {
        /// The CTF trace, counting from 1, whose metadata has it.
        Aligned64 described_in;
        uint32_t description;  ///< offset in `space`
        uint32_t steps;        ///< offset in `space`
        uint32_t step_count;
        uint32_t size : 31;
        /// Its name starts with `braid:`, so it is not counted.
        uint32_t bookkeeping : 1;
    };
    struct Step {
        uint32_t element_size;  ///< 0 for a string
        uint32_t size;
    };

    struct Progress {
        Aligned64 drained;
        Aligned64 last_time;
    };

    /// A chunk that this round will drain.
    struct Pending {
        Aligned64 order;
        uint32_t sequence;
        uint32_t index;
        uint32_t committed;
        uint32_t finished;

        /// Then `committed` is its kind.
        bool is_note() const { return committed != 0 && committed < sizeof(ChunkHeader); }
    };

    /// Makes a ledger file. Returns an errno value.
    static int create(const char* path, const Geometry& geometry, const clock::Settings& clock,
                      const char* command, Ledger** ledger);
    /// Null if the file is missing, or is not a ledger that this build can drain by.
    static Ledger* open(const char* path, int map_flags);
    /// Whether a ledger that a killed drain left is safe to go on with. It may since have been copied, or
    /// have reached the disk only in part.
    static bool is_sound(const char* path);
    void unmap();

    bool is_from_this_boot() const;
    bool fits_pool(int file) const;
    Progress* progress() { return reinterpret_cast<Progress*>(this + 1); }
    Pending* pending() { return reinterpret_cast<Pending*>(progress() + geometry.chunk_count()); }
    /// Completes a Transaction that a kill interrupted.
    void replay();

    uint32_t magic;
    uint32_t version;
    Geometry geometry;
    clock::Settings clock;
    Aligned64 pid_namespace;
    char boot_id[40];
    char hostname[72];
    char command[1024];

    struct {
        Aligned64 count;
        Aligned64 offsets[most_changes];
        Aligned64 values[most_changes];
    } journal;

    /// The CTF trace being written, counting from 1, and its clock: time = origin + counter / frequency.
    Aligned64 trace;
    Aligned64 frequency;
    Aligned64 origin;  ///< signed nanoseconds since the Unix epoch
    /// An earlier time cannot belong to this trace.
    Aligned64 earliest_time;
    Aligned64 latest_time;
    Aligned64 trace_size;
    /// A trace that reaches this size gives way to the next; 0 for never.
    Aligned64 trace_size_limit;
    Aligned64 metadata_size;
    Aligned64 stream_count;

    Aligned64 events;
    Aligned64 lost;
    /// Events that the drain itself had to drop, and has not yet noted in the trace.
    Aligned64 unreported;
    Aligned64 damaged_chunks;
    Aligned64 disturbances;
    Aligned64 bytes;
    Aligned64 write_error;  ///< the first errno value

    /// A drain is under way, or was killed.
    Aligned64 draining;

    clock::Sample heartbeat;
    /// The latest sample in the trace, which is also when unfinished chunks were last drained.
    clock::Sample recorded;
    Aligned64 drifted_at;

    Aligned64 losses_seen[loss_slots];
    Stream streams[most_streams];
    EventClass classes[id_limit];
    Aligned64 space_used;
    unsigned char space[description_space * 3 / 2];
    char text[4096];
};

/// Changes several fields of a ledger, so that a kill leaves either all of them changed or none.
class Transaction {
public:
    explicit Transaction(Ledger& ledger) : ledger_(ledger) {}

    void set(Aligned64& field, uint64_t value);
    void add(Aligned64& field, uint64_t amount) { set(field, field + amount); }
    void commit();

private:
    Ledger& ledger_;
    uint32_t count_ = 0;
};

/// Removes a pool file and its ledger.
void remove_pool(const char* path);

}  // namespace braid::recording
