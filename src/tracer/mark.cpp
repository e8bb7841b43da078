#include "tracer/mark.hpp"

#include <stdio.h>
#include <string.h>

#include "recording/description.hpp"
#include "recording/system.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

/// Each step of a plan holds an Argument in its low bits and a precision above them.
constexpr unsigned precision_shift = 4;
constexpr uint32_t highest_precision = 0xFFF;
/// The last step holds the number of texts, which share the room in an event, and these.
constexpr uint16_t records_errno = 0x100;
constexpr uint16_t is_positional = 0x200;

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

/// Each `%s` that uses the argument must be able to show its part, and a text that all of them cut need not
/// end.
size_t longest_use(const char* format, size_t index, const Gathered* values) {
    size_t longest = 0;
    FormatReader reader(format);
    for (Argument use; (use = reader.next()) != Argument::none;) {
        if (reader.index() != index) continue;
        const uint32_t given =
            use == Argument::text_within_previous && reader.precision() < BRAID_MOST_FIELDS_
                ? values[reader.precision()].narrow
                : UINT32_MAX;
        longest = larger<size_t>(longest, use == Argument::text_within_precision ? reader.precision()
                                          : given > INT32_MAX                    ? SIZE_MAX
                                                                                 : given);
    }
    return longest;
}

Gathered gather(Argument argument, va_list& values) {
    switch (argument) {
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
        case Argument::text_within_previous:
        case Argument::text_within_precision:
            return {.text = va_arg(values, const char*), .is_text = true};
        default:
            return gather_integer(va_arg(values, unsigned));
    }
}

Argument argument_of(uint16_t step) {
    return static_cast<Argument>(step % (1 << precision_shift));
}

/// How much of a text to read at most.
size_t length_of(const braid_mark_site& site, const char* format, size_t index, const Gathered* values) {
    const uint16_t step = site.plan[index];
    if ((site.plan[BRAID_MOST_FIELDS_] & is_positional) || step >> precision_shift == highest_precision)
        return longest_use(format, index, values);
    if (argument_of(step) == Argument::text_within_precision) return step >> precision_shift;
    const bool is_cut =
        argument_of(step) == Argument::text_within_previous && values[index - 1].narrow <= INT32_MAX;
    return is_cut ? values[index - 1].narrow : SIZE_MAX;
}

}  // namespace

void plan_mark(braid_mark_site& site, const char* format, MarkFields& fields) {
    uint16_t plan[BRAID_MOST_FIELDS_ + 1] = {};
    FormatReader reader(format);
    for (Argument argument; (argument = reader.next()) != Argument::none;) {
        if (reader.index() < BRAID_MOST_FIELDS_)
            plan[reader.index()] =
                static_cast<uint16_t>(smaller(reader.precision(), highest_precision) << precision_shift |
                                      static_cast<uint32_t>(argument));
    }
    uint16_t& summary = plan[BRAID_MOST_FIELDS_];
    summary = (reader.has_errno() ? records_errno : 0) | (reader.is_positional() ? is_positional : 0);
    const bool lists_fields = summary != 0;
    size_t used = 0;
    fields[0] = '\0';
    for (unsigned index = 0; index < BRAID_MOST_FIELDS_ && plan[index]; ++index) {
        summary += argument_of(plan[index]) >= Argument::text;
        if (lists_fields)
            used += static_cast<size_t>(snprintf(fields + used, sizeof fields - used, "arg%u %s;", index + 1,
                                                 type_of(argument_of(plan[index]))));
    }
    if (reader.has_errno()) strcpy(fields + used, "errno i32;");
    // Other threads may be using the plan, which is the same each time.
    for (size_t index = 0; index <= BRAID_MOST_FIELDS_; ++index) {
        if (site.plan[index] != plan[index]) site.plan[index] = plan[index];
    }
}

}  // namespace braid::tracer

using namespace braid::tracer;

void braid_2_mark(braid_mark_site* site, const char* format, ...) {
    constexpr size_t room_for_texts = BRAID_LARGEST_EVENT_ - (BRAID_MOST_FIELDS_ + 1) * sizeof(uint64_t);
    const uint16_t summary = site->plan[BRAID_MOST_FIELDS_];
    const size_t limit = room_for_texts / larger<uint32_t>(summary & 0xFF, 1);
    Gathered gathered[BRAID_MOST_FIELDS_ + 1];
    size_t count = 0;
    va_list values;
    va_start(values, format);
    for (; count < BRAID_MOST_FIELDS_ && site->plan[count]; ++count) {
        gathered[count] = gather(argument_of(site->plan[count]), values);
    }
    va_end(values);
    if (summary & records_errno) gathered[count++] = gather_integer(errno);
    size_t size = 0;
    for (size_t index = 0; index < count; ++index) {
        Gathered& value = gathered[index];
        if (value.is_text)
            value.size = static_cast<uint32_t>(
                braid_2_measure_text(value.text, length_of(*site, format, index, gathered), limit));
        size += value.size + value.is_text;
    }

    unsigned id = BRAID_STATE_(&site->site);
    if (id == BRAID_UNKNOWN_) {
        const int64_t no_numbers[] = {0};
        // The site is listed already, so the module is not looked at.
        id = braid_2_resolve(&site->site, nullptr, "m;", format, no_numbers, 1);
    }
    braid_cursor cursor;
    if (id == BRAID_OFF_ || !braid_begin_(&cursor, &site->site, id, size)) return;
    for (size_t index = 0; index < count; ++index) {
        const Gathered& value = gathered[index];
        if (value.is_text) {
            braid_2_put_text(cursor.place++, value.text, value.size, limit);
        } else if (value.size == 4) {
            __builtin_memcpy(cursor.place, &value.narrow, 4);
        } else {
            __builtin_memcpy(cursor.place, &value.wide, 8);
        }
        cursor.place += value.size;
    }
    braid_commit_(&cursor);
}
