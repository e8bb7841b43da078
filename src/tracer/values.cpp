// Strings, sequences and arrays: the values that can be missing or too long.

#include <string.h>

#include "tracer/connection.hpp"
#include "tracer/own_event.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

constinit OwnEvent truncated_event{"braid:truncated", "e;length u64;kept u64;"};

/// This event comes just before the one whose value was truncated, on the same thread.
__attribute__((cold)) void note_truncation(uint64_t length, uint64_t kept) {
    truncated_event.record(false, length, kept);
}

constexpr char null_text[] = "(null)";
constexpr char cut_mark[] = "...[truncated]";

void copy_unnoticed(void* to, const void* from, size_t size) {
    if (BRAID_UNLIKELY_(&AnnotateIgnoreWritesBegin)) {
        const HostStateGuard host_state;
        memcpy(to, from, size);
    } else {
        memcpy(to, from, size);
    }
}

}  // namespace
}  // namespace braid::tracer

using namespace braid::tracer;

size_t braid_2_measure_text(const char* text, size_t length, size_t limit) {
    if (!text) return sizeof null_text - 1;
    length = length == SIZE_MAX ? strlen(text) : strnlen(text, length);
    // Only a text that was cut is as long as the limit.
    if (BRAID_LIKELY_(length < limit)) return length;
    note_truncation(length, limit - (sizeof cut_mark - 1));
    return limit;
}

size_t braid_2_measure_items(const void* items, size_t count, size_t limit) {
    const size_t kept = items ? smaller(count, limit) : 0;
    if (BRAID_UNLIKELY_(kept != count)) note_truncation(count, kept);
    return kept;
}

void braid_2_put_text(unsigned char* place, const char* text, size_t length, size_t limit) {
    const HostStateGuard host_state;
    memcpy(place, text ? text : null_text, length);
    if (BRAID_UNLIKELY_(length == limit))
        memcpy(place + length - (sizeof cut_mark - 1), cut_mark, sizeof cut_mark - 1);
    place[length] = 0;
    // Another thread may have shortened the text since it was measured, and an early zero would end the
    // field.
    const size_t copied = strlen(reinterpret_cast<char*>(place));
    if (BRAID_UNLIKELY_(copied != length)) memset(place + copied, '#', length - copied);
}

void braid_2_put_items(unsigned char* place, const void* items, size_t size) {
    if (items) return copy_unnoticed(place, items, size);
    const HostStateGuard host_state;
    memset(place, 0, size);
}
