#include "tracer/claims.hpp"

#include <sys/auxv.h>

namespace braid::tracer {

using namespace recording;

namespace {

/// A recorder is woken once this much waits for it.
constexpr uint32_t worth_draining = 2 << 20;

uint32_t state_for(const Connection& connection, const Identity& identity) {
    return identity.thread << ChunkState::thread_shift |
           (identity.pid_namespace != connection.pid_namespace ? ChunkState::foreign : 0);
}

void sign(ChunkHeader& chunk, const Connection& connection, const Identity& identity) {
    BRAID_STEP_(claimed);
    chunk.process = identity.process;
    chunk.thread = identity.thread;
    chunk.sequence = connection.pool.header().next_sequence.add(1);
    chunk.stamp = image_of_process();
    chunk.pid_namespace.store(identity.pid_namespace);
}

}  // namespace

/// The kernel gives a program random bytes at exec. libc derives secrets from them, so only a short hash is
/// stored.
uint32_t image_of_process() {
    const auto* bytes = reinterpret_cast<const unsigned char*>(getauxval(AT_RANDOM));
    uint32_t image = 0;
    for (size_t index = 0; bytes && index < 16; ++index) {
        image = (image ^ bytes[index]) * 16777619;
    }
    return image;
}

void search_band(const Connection& connection, const Identity& identity, uint32_t band, Search& search) {
    const PoolView& pool = connection.pool;
    const Geometry::Band& chunks = pool.band(band);
    const uint32_t state = state_for(connection, identity);
    const uint32_t plenty = connection.options.self_draining
                                ? chunks.count / 4
                                : smaller(chunks.count / 4, worth_draining / chunks.size);
    uint32_t& next = this_process().next_chunk[band];
    uint32_t sealed = 0;
    const auto claims = [&](uint32_t place) {
        SharedWord& word = pool.state(chunks.first + place);
        const uint32_t seen = word.load(__ATOMIC_RELAXED);
        sealed += seen & ChunkState::sealed;
        // Pairs with the recorder's store that frees the chunk.
        if (seen != ChunkState::free || !word.replace(ChunkState::free, state)) return false;
        __atomic_store_n(&next, place + 1, __ATOMIC_RELAXED);
        search.claim = {&connection, &pool.chunk(band, place), chunks.first + place, state};
        sign(*search.claim.header, connection, identity);
        return true;
    };
    // Large chunks are searched from the start, because the first ones are likely still in the cache. Smaller
    // ones stay leased for long, so their search resumes where the last one ended.
    uint32_t ready = pool.ready(band);
    uint32_t place =
        band + 1 == tier_count || ready == 0 ? 0 : __atomic_load_n(&next, __ATOMIC_RELAXED) % ready;
    bool found = false;
    for (uint32_t tried = 0; tried < ready && !found; ++tried, place = place + 1 == ready ? 0 : place + 1) {
        found = claims(place);
    }
    for (; !found && (ready < pool.ready(band) || pool.extend(band, ready)); ++ready) {
        found = claims(ready);
    }
    search.pending = search.pending || sealed > 0;
    search.running_low = search.running_low || !found || sealed > plenty;
}

Claim write_note(const Connection& connection, const Identity& identity, Note::Kind kind, uint32_t number,
                 uint64_t time) {
    Search search;
    search_band(connection, identity, note_band, search);
    if (!search.claim.connection) return {};
    Note& note = note_in(search.claim);
    note.number.store(number);
    note.first = note.last = time;
    note.chunk.committed.store(kind);
    return search.claim;
}

void seal_orphans(const Connection& connection, const Identity& identity) {
    const PoolView& pool = connection.pool;
    const uint32_t image = image_of_process();
    for (uint32_t band = 0; identity.pid_namespace && band < band_count; ++band) {
        const uint32_t used = smaller(pool.header().reached[band].load(), pool.band(band).count);
        for (uint32_t place = 0; place < used; ++place) {
            SharedWord& word = pool.state(pool.band(band).first + place);
            const uint32_t state = word.load();
            const uint32_t owner = state >> ChunkState::thread_shift;
            const bool is_foreign = (state & ChunkState::foreign) != 0;
            if (state == ChunkState::free || (state & ChunkState::sealed) ||
                is_foreign != (identity.pid_namespace != connection.pid_namespace) ||
                (owner != identity.process && (!is_foreign || thread_exists(owner)))) {
                continue;
            }
            while (pool.ready(band) <= place) {
                if (!pool.extend(band, pool.ready(band))) return;
            }
            ChunkHeader& chunk = pool.chunk(band, place);
            if (chunk.pid_namespace.load() == identity.pid_namespace &&
                (owner != identity.process || chunk.stamp != image))
                Claim{&connection, &chunk, pool.band(band).first + place, state}.seal();
        }
    }
}

}  // namespace braid::tracer
