/* The part of the tracer that is compiled into the traced program. The `2` in each symbol is the version of
 * these layouts, so that the loader refuses a library of another. */
#ifndef BRAID_DETAIL_WRITER_H
#define BRAID_DETAIL_WRITER_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <braid/detail/counter.h>

#define BRAID_LIKELY_(condition) __builtin_expect(!!(condition), 1)
#define BRAID_UNLIKELY_(condition) __builtin_expect(!!(condition), 0)
#define BRAID_SIGNAL_FENCE_() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* A chunk passes between threads through the recorder, which ThreadSanitizer cannot see. */
#define BRAID_WRITING_ __attribute__((noinline, no_instrument_function, no_sanitize_thread))

/* In C, a span's fields are written by the user's own function, so there the helpers must stand apart. */
#if defined(__SANITIZE_THREAD__)
#define BRAID_UNDER_THREAD_SANITIZER_
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define BRAID_UNDER_THREAD_SANITIZER_
#endif
#endif
#ifdef BRAID_UNDER_THREAD_SANITIZER_
#define BRAID_INLINE_WRITING_ static __attribute__((unused)) BRAID_WRITING_
#define BRAID_COPY_ braid_2_put_items
#else
#define BRAID_INLINE_WRITING_ BRAID_INLINE_
#define BRAID_COPY_ __builtin_memcpy
#endif

/* Names each step of the commit protocol, so that a test can kill a writer there. */
#ifndef BRAID_STEP_
#define BRAID_STEP_(name) ((void)0)
#endif

/* The static library hides its symbols, so that each copy in a process keeps to itself. */
#ifndef BRAID_API_
#define BRAID_API_ __attribute__((visibility("default")))
#endif

/* glibc's other models may allocate on first use, which a signal handler must not. musl's never do. */
#ifdef __GLIBC__
#define BRAID_THREAD_LOCAL_ __thread __attribute__((tls_model("initial-exec")))
#else
#define BRAID_THREAD_LOCAL_ __thread
#endif

#ifdef __cplusplus
extern "C" {
#endif

enum {
    BRAID_OFF_ = 0,
    BRAID_UNKNOWN_ = 0xFFFF,    /* the next use asks the library; any other state is the event's ID */
    BRAID_LISTED_ = 0x62726473, /* lets a recorder check that what it is about to write to is a site */
    BRAID_HEADER_SIZE_ = 6,     /* a 16-bit ID and the lower half of the time */
    BRAID_LARGEST_EVENT_ = 65000,
    BRAID_DESCRIPTION_MAGIC_ = 0x62726401,
    BRAID_SCOPE_SIZE_ = sizeof(void*) + 8, /* what braid_put_scope_ writes */
    BRAID_MOST_FIELDS_ = 32
};

struct braid_site {
    union {
        struct {
            uint16_t semaphore; /* raised by debuggers */
            uint16_t state;
        } half;
        uint32_t any;
    } flag;
    uint32_t listed;
    struct braid_site* next;
};

/* clang-format off */
#define BRAID_NEW_SITE_ {{{0, BRAID_UNKNOWN_}}, 0, BRAID_NULL_}
/* clang-format on */

struct braid_mark_site {
    struct braid_site site;
    uint16_t plan[BRAID_MOST_FIELDS_ + 1];
};

/* The sites that one executable or shared library has used so far. */
struct braid_module {
    struct braid_module* next;
    struct braid_site* sites;
    void (*unload)(struct braid_module*);
    uint32_t state;
};

/* A thread's hold on a chunk of the pool. A chunk's first word is its committed length. */
struct braid_writer {
    uint32_t busy;
    uint32_t used;
    uint32_t capacity;
    uint32_t unused;
    /* The library deals with any time outside these. The first is that of the last event. */
    uint64_t earliest;
    uint64_t latest;
    unsigned char* chunk;
};

/* An open BRAID_SCOPE. */
struct braid_scope {
    uint32_t token;    /* the event's ID and the recording, or 0 if it is off */
    uint32_t instance; /* its end repeats this, since coroutines and fibers do not end in order */
};

/* NOLINTBEGIN(bugprone-dynamic-static-initializers): these are constant-initialised */
BRAID_API_ extern BRAID_THREAD_LOCAL_ struct braid_writer* braid_2_writer;
/* Counts recordings, in the upper half, so that a span is never ended in a later one. */
BRAID_API_ extern uint32_t braid_2_recording;
/* NOLINTEND(bugprone-dynamic-static-initializers) */

/* Settles an unknown site, and returns its new state. Without `fields`, that is off. */
BRAID_API_ unsigned braid_2_resolve(struct braid_site* site, struct braid_module* module, const char* fields,
                                    const char* name, const void* numbers, size_t number_count)
    __attribute__((cold));
/* Makes every site unknown again. Only for constructors and destructors, since it needs the loader's lock. */
BRAID_API_ void braid_2_reset_sites(void);
/* Starts an event where the inline path cannot. Returns null if the event is dropped. */
BRAID_API_ struct braid_writer* braid_2_reserve(struct braid_site* site, unsigned id, size_t size);
/* Each returns how much of a value to record, and notes in the trace when that is not all. */
BRAID_API_ size_t braid_2_measure_text(const char* text, size_t length, size_t limit);
BRAID_API_ size_t braid_2_measure_items(const void* items, size_t count, size_t limit);
BRAID_API_ void braid_2_put_text(unsigned char* place, const char* text, size_t length, size_t limit);
BRAID_API_ void braid_2_put_items(unsigned char* place, const void* items, size_t size);
BRAID_API_ void braid_2_end_span(uint32_t token, uint32_t instance);
BRAID_API_ void braid_2_mark(struct braid_mark_site* site, const char* format, ...);
BRAID_API_ void braid_2_snapshot(void);

#ifndef BRAID_DISABLE
extern struct braid_module braid_2_module; /* NOLINT(bugprone-dynamic-static-initializers) */
/* NOLINTNEXTLINE(misc-definitions-in-headers): the linker keeps one for each executable or library */
__attribute__((weak, visibility("hidden"))) struct braid_module braid_2_module = {BRAID_NULL_, BRAID_NULL_,
                                                                                  BRAID_NULL_, 0};

__attribute__((destructor(101), no_instrument_function)) static void braid_unload_module_(void) {
    void (*unload)(struct braid_module*) = __atomic_load_n(&braid_2_module.unload, __ATOMIC_RELAXED);
    if (unload) unload(&braid_2_module);
    /* A later destructor's events must not list the module again. */
    __atomic_store_n(&braid_2_module.state, 2, __ATOMIC_RELAXED);
}
#endif

#ifdef __cplusplus
}
#endif

/* All that an event costs while it is off. */
#define BRAID_FLAGGED_(site) BRAID_UNLIKELY_(__atomic_load_n(&(site)->flag.any, __ATOMIC_RELAXED))
/* Pairs with the release in braid_2_resolve, which publishes the event's description. */
#define BRAID_STATE_(site) BRAID_CAST_(unsigned, __atomic_load_n(&(site)->flag.half.state, __ATOMIC_ACQUIRE))

struct braid_cursor {
    struct braid_writer* writer;
    unsigned char* chunk;
    unsigned char* place;
};

BRAID_INLINE_WRITING_ void braid_put_header_(unsigned char* place, unsigned id, uint64_t time) {
    const uint16_t narrow = BRAID_CAST_(uint16_t, id);
    const uint32_t time_low = BRAID_CAST_(uint32_t, time);
    BRAID_COPY_(place, &narrow, sizeof narrow);
    BRAID_COPY_(place + sizeof narrow, &time_low, sizeof time_low);
}

/* Makes room for `size` bytes of fields. `busy` sends a signal handler's events to another chunk. */
BRAID_INLINE_WRITING_ int braid_begin_(struct braid_cursor* cursor, struct braid_site* site, unsigned id,
                                       size_t size) {
    struct braid_writer* writer = braid_2_writer;
    if (BRAID_LIKELY_(!__atomic_load_n(&writer->busy, __ATOMIC_RELAXED))) {
        __atomic_store_n(&writer->busy, 1, __ATOMIC_RELAXED);
        BRAID_SIGNAL_FENCE_();
        BRAID_STEP_(entered);
        unsigned char* const chunk = writer->chunk;
        const size_t used = writer->used;
        /* Read last, because it is what a fork or a revocation sets to zero. */
        BRAID_SIGNAL_FENCE_();
        const size_t capacity = __atomic_load_n(&writer->capacity, __ATOMIC_RELAXED);
        const size_t end = used + BRAID_HEADER_SIZE_ + size;
        /* With any other clock the capacity is zero, so a counter that would trap is never read. */
        const uint64_t time = BRAID_LIKELY_(end <= capacity) ? braid_counter_read() : 0;
        if (BRAID_LIKELY_(end <= capacity) && BRAID_LIKELY_(time >= writer->earliest) &&
            BRAID_LIKELY_(time <= writer->latest)) {
            writer->earliest = time;
            braid_put_header_(chunk + used, id, time);
            /* The recorder's processor had these lines last. */
            BRAID_PREFETCH_FOR_WRITE(BRAID_CAST_(uintptr_t, chunk) + used + 1024);
            BRAID_STEP_(stamped);
            cursor->writer = writer;
            cursor->chunk = chunk;
            cursor->place = chunk + used + BRAID_HEADER_SIZE_;
            return 1;
        }
        __atomic_store_n(&writer->busy, 0, __ATOMIC_RELAXED);
    }
    writer = braid_2_reserve(site, id, size);
    if (!writer) return 0;
    cursor->writer = writer;
    cursor->chunk = writer->chunk;
    cursor->place = writer->chunk + writer->used + BRAID_HEADER_SIZE_;
    return 1;
}

/* Says where on the stack a scope begins, which shows a reader the open ones that a jump has left. */
BRAID_INLINE_WRITING_ void braid_put_scope_(struct braid_cursor* cursor, struct braid_scope* scope,
                                            uintptr_t frame, uintptr_t caller) {
    const uintptr_t distance = frame - BRAID_CAST_(uintptr_t, scope);
    const uint32_t words[2] = {BRAID_CAST_(uint32_t, caller << 16 | (distance < 0xFFFF ? distance : 0xFFFF)),
                               BRAID_CAST_(uint32_t, cursor->writer->earliest)};
    scope->instance = words[1];
    BRAID_COPY_(cursor->place, &frame, sizeof frame);
    BRAID_COPY_(cursor->place + sizeof frame, &words[0], sizeof words[0]);
    BRAID_COPY_(cursor->place + sizeof frame + sizeof words[0], &words[1], sizeof words[1]);
    cursor->place += BRAID_SCOPE_SIZE_;
}

BRAID_INLINE_WRITING_ void braid_commit_(const struct braid_cursor* cursor) {
    const uint32_t used = BRAID_CAST_(uint32_t, cursor->place - cursor->chunk);
    BRAID_STEP_(written);
    cursor->writer->used = used;
    uint32_t* const committed = BRAID_CAST_(uint32_t*, __builtin_assume_aligned(cursor->chunk, 64));
    /* Pairs with the recorder's acquire load of the committed length. */
    __atomic_store_n(committed, used, __ATOMIC_RELEASE);
    BRAID_STEP_(committed);
    BRAID_SIGNAL_FENCE_();
    __atomic_store_n(&cursor->writer->busy, 0, __ATOMIC_RELAXED);
}

#endif
