#pragma once

#include "recording/account.hpp"
#include "recording/metadata.hpp"

namespace braid::recording {

/// Writes the CTF traces under a recording's `events/`. Bytes count only once the ledger has them: each call
/// writes first and commits after, and `repair` cuts off what a kill left in between. No file stays open, so
/// thousands of streams need one descriptor.
class TraceFiles {
public:
    TraceFiles(Ledger& ledger, const char* folder) : ledger_(ledger), folder_(folder) {}

    /// Starts the next trace, with a clock of its own. These return false, and note why in the ledger, if the
    /// disk refuses.
    bool begin_trace(uint64_t frequency, int64_t origin, uint64_t earliest_time);
    bool describe(uint32_t id, const Description& description);
    /// Commits `transaction` along with the packet. `header.discarded` is what the packet adds to its
    /// stream's.
    bool append(PacketHeader header, const void* events, uint32_t size, Transaction& transaction);

    /// A stream that has room for a packet that begins at `time`; `most_streams` if there can be none.
    uint32_t choose_stream(uint64_t time, uint32_t thread) const;

    void repair();
    /// Whether the files hold all that the ledger counts. After a restart they may not.
    bool are_whole() const;
    /// Sets some disk space aside, so that the count of lost events can still be written when the disk is
    /// full.
    void reserve_space();
    void release_space();

    /// Of the traces from `first_trace` on.
    void list_in(Account& account, uint64_t first_trace) const;
    const char* folder() const { return folder_; }

    Path trace_path(const char* name) const;
    Path stream_path(uint32_t stream) const;

private:
    bool fail();

    Ledger& ledger_;
    const char* folder_;
};

}  // namespace braid::recording
