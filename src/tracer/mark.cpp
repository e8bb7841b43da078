#include "tracer/mark.hpp"

#include <string.h>

#include "recording/printf_format.hpp"
#include "recording/system.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

/// Each step of a plan holds an Argument in its low bits and a precision above them.
constexpr unsigned precision_shift = 4;
constexpr uint32_t highest_precision = 0xFFF;

struct Gathered {
    union {
        uint64_t wide;
        uint32_t narrow;
        double real;
        const char* text;
    };
    uint32_t size;
    bool is_text;
};

template <typename Integer>
Gathered gather_integer(Integer value) {
    if constexpr (sizeof value == 4) return {.narrow = static_cast<uint32_t>(value), .size = 4};
    return {.wide = static_cast<uint64_t>(value), .size = 8};
}

Gathered gather_text(const char* text, size_t most, size_t limit) {
    return {.text = text,
            .size = static_cast<uint32_t>(braid_1_measure_text(text, most, limit)),
            .is_text = true};
}

/// A precision too large for the plan is read from the format again.
size_t precision_of(uint16_t step, const char* format, size_t index) {
    if (step >> precision_shift != highest_precision) return step >> precision_shift;
    FormatReader reader(format);
    for (size_t skipped = 0; skipped <= index; ++skipped) {
        reader.next();
    }
    return reader.precision();
}

Gathered gather(uint16_t step, const char* format, size_t index, va_list& values, const Gathered& previous,
                size_t limit) {
    switch (static_cast<Argument>(step % (1 << precision_shift))) {
        case Argument::signed_long:  // NOLINT(bugprone-branch-clone): the same only where long has 64 bits
        case Argument::unsigned_long:
            return gather_integer(va_arg(values, unsigned long));
        case Argument::signed_64:
        case Argument::unsigned_64:
            return gather_integer(va_arg(values, uint64_t));
        case Argument::real:  // NOLINT(bugprone-branch-clone): the next takes another type
            return {.real = va_arg(values, double), .size = 8};
        case Argument::long_real:
            return {.real = static_cast<double>(va_arg(values, long double)), .size = 8};
        case Argument::pointer:
            return gather_integer(reinterpret_cast<uintptr_t>(va_arg(values, void*)));
        case Argument::text:
            return gather_text(va_arg(values, const char*), SIZE_MAX, limit);
        case Argument::text_within_previous:
            return gather_text(va_arg(values, const char*),
                               previous.narrow > INT32_MAX ? SIZE_MAX : previous.narrow, limit);
        case Argument::text_within_precision:
            return gather_text(va_arg(values, const char*), precision_of(step, format, index), limit);
        default:
            return gather_integer(va_arg(values, unsigned));
    }
}

}  // namespace

/// The last step holds the number of texts, which share the room in an event.
void plan_mark(braid_mark_site& site, const char* format) {
    FormatReader reader(format);
    uint16_t texts = 0;
    for (size_t index = 0; index < BRAID_MOST_FIELDS_; ++index) {
        const Argument argument = reader.next();
        if (argument == Argument::none) break;
        texts += argument >= Argument::text;
        site.plan[index] =
            static_cast<uint16_t>(smaller(reader.precision(), highest_precision) << precision_shift |
                                  static_cast<uint32_t>(argument));
    }
    site.plan[BRAID_MOST_FIELDS_] = texts;
}

}  // namespace braid::tracer

using namespace braid::tracer;

void braid_1_mark(braid_mark_site* site, const char* format, ...) {
    constexpr size_t room_for_texts = BRAID_LARGEST_EVENT_ - BRAID_MOST_FIELDS_ * sizeof(uint64_t);
    const size_t limit = room_for_texts / larger<uint32_t>(site->plan[BRAID_MOST_FIELDS_], 1);
    Gathered gathered[1 + BRAID_MOST_FIELDS_];
    gathered[0] = {};
    size_t count = 0;
    size_t size = 0;
    va_list values;
    va_start(values, format);
    for (; count < BRAID_MOST_FIELDS_ && site->plan[count]; ++count) {
        gathered[count + 1] = gather(site->plan[count], format, count, values, gathered[count], limit);
        size += gathered[count + 1].size + gathered[count + 1].is_text;
    }
    va_end(values);

    unsigned id = BRAID_STATE_(&site->site);
    if (id == BRAID_UNKNOWN_) {
        const int64_t no_numbers[] = {0};
        // The site is listed already, so the module is not looked at.
        id = braid_1_resolve(&site->site, nullptr, "m;", format, no_numbers, 1);
    }
    braid_cursor cursor;
    if (id == BRAID_OFF_ || !braid_begin_(&cursor, &site->site, id, size)) return;
    for (size_t index = 1; index <= count; ++index) {
        const Gathered& value = gathered[index];
        if (value.is_text) {
            braid_1_put_text(cursor.place++, value.text, value.size, limit);
        } else if (value.size == 4) {
            __builtin_memcpy(cursor.place, &value.narrow, 4);
        } else {
            __builtin_memcpy(cursor.place, &value.wide, 8);
        }
        cursor.place += value.size;
    }
    braid_commit_(&cursor);
}
