#include "recording/ledger.hpp"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

namespace braid::recording {
namespace {

size_t ledger_size(const Geometry& geometry) {
    return sizeof(Ledger) + geometry.chunk_count() * (sizeof(Ledger::Progress) + sizeof(Ledger::Pending));
}

void read_boot_id(char (&id)[40]) {
    memset(id, 0, sizeof id);
    const File file("/proc/sys/kernel/random/boot_id", O_RDONLY);
    if (read(file.get(), id, 36) < 0) id[0] = '\0';
}

template <size_t size>
bool is_terminated(const char (&text)[size]) {
    return strnlen(text, size) < size;
}

bool has_sound_classes(const Ledger& ledger) {
    if (ledger.space_used == 0 || ledger.space_used > sizeof ledger.space) return false;
    for (const Ledger::EventClass& event : ledger.classes) {
        if (event.description &&
            (event.description >= ledger.space_used || event.size < BRAID_HEADER_SIZE_ ||
             event.steps % alignof(Ledger::Step) != 0 ||
             event.steps + uint64_t{event.step_count} * sizeof(Ledger::Step) > ledger.space_used)) {
            return false;
        }
    }
    return true;
}

bool has_sound_state(Ledger& ledger) {
    for (uint32_t index = 0, count = ledger.geometry.chunk_count(); index < count; ++index) {
        if (ledger.progress()[index].drained > largest_chunk) return false;
    }
    return is_terminated(ledger.boot_id) && is_terminated(ledger.hostname) && is_terminated(ledger.command) &&
           is_terminated(ledger.clock.name) && ledger.trace != 0 && ledger.trace <= INT64_MAX &&
           ledger.frequency != 0 && ledger.frequency <= clock::highest_frequency &&
           ledger.stream_count >= first_event_stream && ledger.stream_count <= most_streams &&
           (ledger.trace_size_limit == 0 || ledger.trace_size_limit >= smallest_trace_size_limit);
}

}  // namespace

int Ledger::create(const char* path, const Geometry& geometry, const clock::Settings& clock,
                   const char* command, Ledger** ledger) {
    unlink(path);
    const File file(path, O_RDWR | O_CREAT | O_EXCL);
    if (!file) return errno;
    const size_t size = ledger_size(geometry);
    if (const int failure = posix_fallocate(file.get(), 0, static_cast<off_t>(size))) return failure;
    void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (start == MAP_FAILED) return errno;

    Ledger& made = *(*ledger = static_cast<Ledger*>(start));
    made.geometry = geometry;
    made.clock = clock;
    made.pid_namespace = recording::pid_namespace();
    read_boot_id(made.boot_id);
    gethostname(made.hostname, sizeof made.hostname - 1);
    snprintf(made.command, sizeof made.command, "%s", command);
    made.space_used = 8;
    made.version = layout_version;
    made.magic = ledger_magic;
    return 0;
}

Ledger* Ledger::open(const char* path, int map_flags) {
    const File file(path, (map_flags == MAP_SHARED ? O_RDWR : O_RDONLY) | O_NONBLOCK);
    const uint64_t size = size_of_file(file.get());
    if (size < sizeof(Ledger)) return nullptr;
    void* start = map_unlocked(file.get(), 0, static_cast<size_t>(size), map_flags);
    if (!start) return nullptr;
    auto* ledger = static_cast<Ledger*>(start);
    if (ledger->magic == ledger_magic && can_be_drained(ledger->version) && ledger->geometry.valid() &&
        ledger_size(ledger->geometry) == size && ledger->stream_count <= most_streams &&
        ledger->frequency != 0) {
        return ledger;
    }
    munmap(start, size);
    return nullptr;
}

bool Ledger::is_sound(const char* path) {
    Ledger* copy = open(path, MAP_PRIVATE);
    if (!copy) return false;
    copy->replay();
    const bool sound = has_sound_state(*copy) && has_sound_classes(*copy);
    copy->unmap();
    return sound;
}

void Ledger::unmap() {
    munmap(this, ledger_size(geometry));
}

bool Ledger::is_from_this_boot() const {
    char id[40];
    read_boot_id(id);
    return memcmp(id, boot_id, sizeof id) == 0;
}

bool Ledger::fits_pool(int file) const {
    return size_of_file(file) == geometry.file_size();
}

void Ledger::replay() {
    for (uint64_t index = 0; index < smaller<uint64_t>(journal.count, most_changes); ++index) {
        const uint64_t offset = journal.offsets[index];
        if (offset >= offsetof(Ledger, trace) && offset <= ledger_size(geometry) - sizeof(uint64_t)) {
            memcpy(reinterpret_cast<char*>(this) + offset, &journal.values[index], sizeof(uint64_t));
        }
        BRAID_STEP_(applying);
    }
    BRAID_SIGNAL_FENCE_();
    journal.count = 0;
    BRAID_SIGNAL_FENCE_();
}

void Transaction::set(Aligned64& field, uint64_t value) {
    ledger_.journal.offsets[count_] = reinterpret_cast<char*>(&field) - reinterpret_cast<char*>(&ledger_);
    ledger_.journal.values[count_++] = value;
}

void Transaction::commit() {
    BRAID_SIGNAL_FENCE_();
    ledger_.journal.count = count_;
    BRAID_SIGNAL_FENCE_();
    BRAID_STEP_(journalled);
    ledger_.replay();
    count_ = 0;
}

void remove_pool(const char* path) {
    unlink(Path("%s.ledger", path));
    unlink(path);
}

}  // namespace braid::recording
