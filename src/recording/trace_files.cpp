#include "recording/trace_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

namespace braid::recording {
namespace {

using Number = unsigned long long;

/// The number after the highest trace in a folder that was recorded into before.
uint64_t first_unused_trace(const char* events) {
    uint64_t next = 0;
    DIR* folder = opendir(events);
    while (const dirent* entry = folder ? readdir(folder) : nullptr) {
        if (entry->d_name[0] != '.') next = larger<uint64_t>(next, strtoull(entry->d_name, nullptr, 10) + 1);
    }
    if (folder) closedir(folder);
    return next;
}

/// Zero for anything but a file, so that a link in a recording never leads a write out of it.
uint64_t size_of_path(const char* path) {
    struct stat status{};
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode) ? static_cast<uint64_t>(status.st_size) : 0;
}

void cut_back(const char* path, uint64_t size) {
    if (size_of_path(path) <= size) return;
    [[maybe_unused]] const int result = size == 0 ? unlink(path) : truncate(path, static_cast<off_t>(size));
}

struct StreamName {
    explicit StreamName(uint32_t stream) {
        snprintf(text, sizeof text,
                 stream == clock_stream  ? "stream-clock"
                 : stream == loss_stream ? "stream-lost"
                                         : "stream-%u",
                 stream - first_event_stream);
    }
    char text[24];
};

}  // namespace

Path TraceFiles::trace_path(const char* name) const {
    return Path("%s/events/%llu/%s", folder_, Number{ledger_.trace - 1}, name);
}

Path TraceFiles::stream_path(uint32_t stream) const {
    return trace_path(StreamName(stream).text);
}

bool TraceFiles::fail() {
    if (!ledger_.write_error) ledger_.write_error = static_cast<uint64_t>(errno);
    return false;
}

bool TraceFiles::begin_trace(uint64_t frequency, int64_t origin, uint64_t earliest_time) {
    uint64_t number = ledger_.trace;
    Path trace("%s/events", folder_);
    mkdir(trace, 0700);
    if (number == 0) number = first_unused_trace(trace);
    snprintf(trace.text, sizeof trace.text, "%s/events/%llu", folder_, Number{number});
    if (mkdir(trace, 0700) != 0 && errno != EEXIST) return fail();
    // Readers pass over hidden files, and must never see half of the preamble.
    const File folder(trace, O_RDONLY | O_DIRECTORY);
    const File file(Path("%s/.metadata", trace.text), O_WRONLY | O_NOFOLLOW | O_CREAT | O_TRUNC);
    if (!folder || !file) return fail();
    MetadataText text(ledger_, file.get(), 0);
    text.preamble(frequency, origin);
    const uint64_t size = text.finish();
    if (size == 0 || renameat(folder.get(), ".metadata", folder.get(), "metadata") != 0) return fail();

    Transaction transaction(ledger_);
    transaction.set(ledger_.trace, number + 1);
    transaction.set(ledger_.frequency, frequency);
    transaction.set(ledger_.origin, static_cast<uint64_t>(origin));
    transaction.set(ledger_.earliest_time, earliest_time);
    transaction.set(ledger_.latest_time, earliest_time);
    transaction.set(ledger_.metadata_size, size);
    transaction.set(ledger_.trace_size, size);
    transaction.add(ledger_.bytes, size);
    transaction.set(ledger_.stream_count, first_event_stream);
    for (uint32_t stream = 0; stream < first_event_stream; ++stream) {
        transaction.set(ledger_.streams[stream].size, 0);
        transaction.set(ledger_.streams[stream].end_time, 0);
    }
    transaction.set(ledger_.streams[loss_stream].discarded, 0);
    transaction.commit();
    return true;
}

bool TraceFiles::describe(uint32_t id, const Description& description) {
    const File file(trace_path("metadata"), O_WRONLY | O_NOFOLLOW);
    if (!file) return fail();
    MetadataText text(ledger_, file.get(), ledger_.metadata_size);
    text.event(id, description);
    const uint64_t size = text.finish();
    if (size == 0) {
        fail();
        cut_back(trace_path("metadata"), ledger_.metadata_size);
        return false;
    }
    BRAID_STEP_(declared);
    Transaction transaction(ledger_);
    transaction.add(ledger_.bytes, size - ledger_.metadata_size);
    transaction.set(ledger_.metadata_size, size);
    transaction.set(ledger_.classes[id].described_in, ledger_.trace);
    transaction.commit();
    return true;
}

uint32_t TraceFiles::choose_stream(uint64_t time, uint32_t thread) const {
    // The thread's own last stream keeps its equal times in order. Otherwise the tightest fit leaves the
    // other streams for earlier packets.
    const auto count = static_cast<uint32_t>(ledger_.stream_count);
    uint32_t best = count;
    for (uint32_t index = first_event_stream; index < count; ++index) {
        const Ledger::Stream& stream = ledger_.streams[index];
        if (stream.end_time > time) continue;
        if (stream.end_time == time && stream.thread == thread) return index;
        if (best == count || stream.end_time > ledger_.streams[best].end_time) best = index;
    }
    return best;
}

bool TraceFiles::append(PacketHeader header, const void* events, uint32_t size, Transaction& transaction) {
    Ledger::Stream& stream = ledger_.streams[header.stream];
    const bool is_new = header.stream == ledger_.stream_count;
    if (is_new) stream = {};
    header.discarded += stream.discarded;
    const uint32_t packet_size = sizeof header + size;
    header.content_bits = header.packet_bits = 8 * packet_size;

    const File file(stream_path(header.stream), O_WRONLY | O_NOFOLLOW | O_CREAT);
    if (!file || !write_whole(file.get(), stream.size, &header, sizeof header, events, size)) return fail();
    BRAID_STEP_(appended);
    transaction.add(stream.size, packet_size);
    transaction.set(stream.end_time, header.end_time);
    transaction.set(stream.thread, header.thread);
    transaction.set(stream.discarded, header.discarded);
    transaction.add(ledger_.stream_count, is_new);
    transaction.add(ledger_.trace_size, packet_size);
    transaction.add(ledger_.bytes, packet_size);
    transaction.commit();
    return true;
}

void TraceFiles::repair() {
    cut_back(trace_path("metadata"), ledger_.metadata_size);
    for (uint32_t stream = 0; stream <= ledger_.stream_count; ++stream) {
        cut_back(stream_path(stream), stream < ledger_.stream_count ? ledger_.streams[stream].size : 0);
    }
}

bool TraceFiles::are_whole() const {
    for (uint32_t stream = 0; stream < ledger_.stream_count; ++stream) {
        if (size_of_path(stream_path(stream)) < ledger_.streams[stream].size) return false;
    }
    return size_of_path(trace_path("metadata")) >= ledger_.metadata_size;
}

void TraceFiles::list_in(Account& account, uint64_t first_trace) const {
    // The traces before any that was trimmed are gone too.
    for (uint64_t trace = ledger_.trace; trace-- > first_trace;) {
        const bool is_current = trace + 1 == ledger_.trace;
        const auto list = [&](const char* name, uint64_t known_size) {
            const Path path("events/%llu/%s", Number{trace}, name);
            const uint64_t size = is_current ? known_size : size_of_path(Path("%s/%s", folder_, path.text));
            if (size != 0) account.add_file(path, size);
            return size != 0;
        };
        if (!list("metadata", ledger_.metadata_size)) return;
        for (uint32_t stream = 0; stream < (is_current ? ledger_.stream_count : most_streams); ++stream) {
            if (!list(StreamName(stream).text, ledger_.streams[stream].size) && !is_current &&
                stream >= first_event_stream)
                break;
        }
    }
}

void TraceFiles::reserve_space() {
    constexpr off_t size = 96 << 10;
    const File file(Path("%s/events/.reserve", folder_), O_WRONLY | O_NOFOLLOW | O_CREAT);
    if (file && fits_file_limit(size)) fallocate(file.get(), 0, 0, size);
}

void TraceFiles::release_space() {
    unlink(Path("%s/events/.reserve", folder_));
}

}  // namespace braid::recording
