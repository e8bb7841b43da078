#pragma once

#include "tracer/connection.hpp"

// Taking chunks from the pool.

namespace braid::tracer {

struct Search {
    Claim claim{};
    /// Sealed chunks are piling up, or none is free, so the recorder should be woken.
    bool running_low = false;
    /// A chunk that is large enough is sealed, and will be free once it is drained.
    bool pending = false;
};

/// Claims a free chunk of a band, and grows the pool if it must. It makes no system call while the pool has
/// room.
void search_band(const Connection& connection, const Identity& identity, uint32_t band, Search& search);

/// Claims a note, and publishes it with these contents. Its `connection` is null if none is free.
Claim write_note(const Connection& connection, const Identity& identity, recording::Note::Kind kind,
                 uint32_t number, uint64_t time);

inline recording::Note& note_in(const Claim& claim) {
    return *reinterpret_cast<recording::Note*>(claim.header);
}

/// Seals the chunks that the recorder cannot tell are abandoned: this process's from before an exec, and
/// those of ended threads in a PID namespace that the recorder is not in.
void seal_orphans(const Connection& connection, const Identity& identity);

/// Differs for each execution of a program.
uint32_t image_of_process();

}  // namespace braid::tracer
