#pragma once

#include "base/bytes.hpp"
#include "coresight/source_decoder.hpp"

namespace braid::coresight {

/// Runs that own their bytes.
struct StoredRuns {
    std::vector<Run> runs;
    std::vector<std::uint8_t> bytes;

    StoredRuns() = default;
    StoredRuns(StoredRuns&&) = default;
    StoredRuns& operator=(StoredRuns&&) = default;

    /// Follow with `link` before reading through `runs`.
    void append(const Run& run);
    void link();
};

/// A stretch of a capture, unpacked.
struct Chunk {
    struct Member {
        std::uint8_t source;
        /// The source's bytes from a synchronisation point up to the chunk; empty if there is no recent one.
        StoredRuns lead_in;
    };

    StoredRuns body;
    std::vector<Member> members;
};

/// Cuts a capture into chunks that can be decoded apart.
class Chunker {
public:
    Chunker(Framing framing, const SourceTable& sources, Bytes capture, std::size_t chunk_size);

    /// Fills an empty chunk, or returns false at the end.
    bool cut(Chunk& chunk);

    /// Sets the counts that come from unpacking.
    void count_bytes(Statistics& statistics) const;

private:
    StoredRuns next_lead_in(const StoredRuns& old, const StoredRuns& body, std::uint8_t source) const;

    const SourceTable& sources_;
    Bytes rest_;
    std::size_t chunk_size_;
    FrameUnpacker unpacker_;
    StoredRuns* body_ = nullptr;
    std::array<StoredRuns, source_limit> lead_ins_;
    std::array<std::uint64_t, source_limit> sizes_{};
};

}  // namespace braid::coresight
