/* The C interface of braid::timeline, which reads braid's recordings, CTF, perf.data and trace.dat, alone or
 * merged. It has no inline code, so other languages can bind to it. The manual is docs/binding.md.
 *
 * Use a timeline, and all that comes from it, from one thread at a time. */
#ifndef BRAID_TIMELINE_H
#define BRAID_TIMELINE_H

#include <braid/version.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct braid_timeline braid_timeline;
typedef struct braid_binding braid_binding;
/* It lasts, with its values and their texts, until its timeline next moves. */
typedef struct braid_event braid_event;

/* Not terminated, and not always UTF-8. */
typedef struct braid_text {
    const char* data;
    size_t size;
} braid_text;

typedef struct braid_value {
    uint64_t opaque[4];
} braid_value;

/* Why this thread's last call that failed did so. It lasts until the next failure. */
const char* braid_error(void);

/* Null if a path cannot be read or is no trace. Damage only gives warnings. */
braid_timeline* braid_timeline_open(const char* const* paths, size_t count);
/* Also ends its bindings. Takes null. */
void braid_timeline_close(braid_timeline* timeline);
/* 1 with the next event, 0 at the end, -1 on failure, such as a file that has shrunk. */
int braid_timeline_next(braid_timeline* timeline, const braid_event** event);
/* Moves to the first event at or after `time`; INT64_MIN rewinds. 0, or -1 on failure. */
int braid_timeline_seek(braid_timeline* timeline, int64_t time);
/* Null past the last. More may come while reading, and each lasts until the timeline next moves. */
const char* braid_timeline_warning(const braid_timeline* timeline, size_t index);
int braid_timeline_found_damage(const braid_timeline* timeline);

/* It lasts as long as the timeline. */
const char* braid_event_name(const braid_event* event);
/* Nanoseconds, or INT64_MIN in a trace without a clock. */
int64_t braid_event_time(const braid_event* event);
/* Each is -1 when not known. */
int32_t braid_event_pid(const braid_event* event);
int32_t braid_event_tid(const braid_event* event);
int32_t braid_event_cpu(const braid_event* event);
braid_text braid_event_thread_name(const braid_event* event);
/* A structure of the payload's fields, then the context's. */
braid_value braid_event_fields(const braid_event* event);
/* The payload as it was written, in the writer's byte order. */
const void* braid_event_record(const braid_event* event, size_t* size);

/* A later version may add kinds at the end. */
enum braid_kind {
    BRAID_KIND_ABSENT,
    BRAID_KIND_BOOLEAN,
    BRAID_KIND_UNSIGNED,
    BRAID_KIND_SIGNED,
    BRAID_KIND_REAL,
    BRAID_KIND_TEXT,
    BRAID_KIND_ARRAY,
    BRAID_KIND_STRUCTURE
};

enum braid_kind braid_value_kind(const braid_value* value);
/* Each gives 0, or -1 if the value is of another kind or does not fit. */
int braid_value_unsigned(const braid_value* value, uint64_t* result);
int braid_value_signed(const braid_value* value, int64_t* result);
int braid_value_real(const braid_value* value, double* result);
int braid_value_text(const braid_value* value, braid_text* result);
/* The name that an enumeration gives this integer; empty if there is none. */
braid_text braid_value_label(const braid_value* value);
/* The number of elements or members; 0 for other kinds. */
size_t braid_value_size(const braid_value* value);
/* Each is absent, or empty, if there is no such element or member. */
braid_value braid_value_at(const braid_value* value, size_t index);
braid_value braid_value_member(const braid_value* value, const char* name);
braid_text braid_value_member_name(const braid_value* value, size_t index);

enum braid_member_type {
    BRAID_MEMBER_UNSIGNED,
    BRAID_MEMBER_SIGNED,
    BRAID_MEMBER_REAL,
    BRAID_MEMBER_BOOLEAN,
    BRAID_MEMBER_CHARACTERS, /* a char array, always terminated */
    BRAID_MEMBER_TEXT,       /* braid_text */
    BRAID_MEMBER_VALUE       /* braid_value, which takes any field */
};

typedef struct braid_member {
    const char* field;
    enum braid_member_type type;
    size_t offset;
    size_t size;  /* of one element; for characters, of the whole array */
    size_t count; /* of an array's elements, or 0 for a single value */
} braid_member;

/* A member of the struct `record` that is named like its field. */
/* clang-format off */
#define BRAID_MEMBER(record, member, type) {#member, type, offsetof(record, member), sizeof(((record*)0)->member), 0}
#define BRAID_ARRAY_MEMBER(record, member, type) \
    {#member, type, offsetof(record, member), sizeof(((record*)0)->member[0]), \
     sizeof(((record*)0)->member) / sizeof(((record*)0)->member[0])}
/* clang-format on */

/* Binds up to 64 members to the events of one name. Null if a member cannot hold its field's kind of value.
 */
braid_binding* braid_bind(braid_timeline* timeline, const char* event_name, const braid_member* members,
                          size_t count);
/* Whether the traces declare the event. */
int braid_binding_declared(const braid_binding* binding);
/* 1 if `event` was copied into `record`, 0 if it has another name, -1 if a value does not fit its member.
 * A member whose field the event lacks is zeroed, and has its bit set in `absent`, which may be null. */
int braid_binding_read(braid_binding* binding, const braid_event* event, void* record, uint64_t* absent);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
