/* All of <braid/timeline.h>, on a recording of trace.c. */
#include <braid/timeline.h>

#include <string.h>

#include "check.h"

_Static_assert(BRAID_KIND_ABSENT == 0 && BRAID_KIND_BOOLEAN == 1 && BRAID_KIND_UNSIGNED == 2 &&
                   BRAID_KIND_SIGNED == 3 && BRAID_KIND_REAL == 4 && BRAID_KIND_TEXT == 5 &&
                   BRAID_KIND_ARRAY == 6 && BRAID_KIND_STRUCTURE == 7,
               "");
_Static_assert(BRAID_MEMBER_UNSIGNED == 0 && BRAID_MEMBER_SIGNED == 1 && BRAID_MEMBER_REAL == 2 &&
                   BRAID_MEMBER_BOOLEAN == 3 && BRAID_MEMBER_CHARACTERS == 4 && BRAID_MEMBER_TEXT == 5 &&
                   BRAID_MEMBER_VALUE == 6,
               "");
_Static_assert(sizeof(braid_value) == 32 && sizeof(braid_text) == 2 * sizeof(void*) &&
                   sizeof(braid_member) == 5 * sizeof(void*),
               "");

static int says(braid_text text, const char* expected) {
    return text.size == strlen(expected) && (text.size == 0 || memcmp(text.data, expected, text.size) == 0);
}

static const braid_event* find(braid_timeline* timeline, const char* name) {
    const braid_event* event = NULL;
    CHECK(braid_timeline_seek(timeline, INT64_MIN) == 0);
    do {
        CHECK(braid_timeline_next(timeline, &event) == 1);
    } while (strcmp(braid_event_name(event), name) != 0);
    return event;
}

static void read_values(braid_timeline* timeline) {
    const braid_event* event = find(timeline, "app:naturals");
    braid_value fields = braid_event_fields(event);
    braid_value value = braid_value_at(&fields, 3);
    uint64_t natural = 0;
    int64_t integer = 0;
    size_t size = 0;
    CHECK(braid_value_kind(&fields) == BRAID_KIND_STRUCTURE &&
          says(braid_value_member_name(&fields, 3), "d"));
    CHECK(braid_value_unsigned(&value, &natural) == 0 && natural == UINT64_MAX);
    CHECK(braid_value_signed(&value, &integer) == -1);
    CHECK(*(const unsigned char*)braid_event_record(event, &size) == 0xFF && size == 15);
    CHECK(braid_event_time(event) > 0 && braid_event_pid(event) > 0 && braid_event_cpu(event) == -1);
    CHECK(braid_event_tid(event) == braid_event_pid(event) && braid_event_thread_name(event).size < 16);

    double real = 0;
    braid_text text;
    fields = braid_event_fields(find(timeline, "app:others"));
    value = braid_value_member(&fields, "real");
    CHECK(braid_value_real(&value, &real) == 0 && real == -2.25);
    value = braid_value_member(&fields, "text");
    CHECK(braid_value_text(&value, &text) == 0 && says(text, "thé \"q\""));
    value = braid_value_member(&fields, "nothing");
    CHECK(braid_value_kind(&value) == BRAID_KIND_ABSENT);

    fields = braid_event_fields(find(timeline, "app:groups"));
    value = braid_value_member(&fields, "colour");
    CHECK(braid_value_signed(&value, &integer) == 0 && integer == -2 &&
          says(braid_value_label(&value), "blue"));
    value = braid_value_member(&fields, "fixed");
    CHECK(braid_value_kind(&value) == BRAID_KIND_ARRAY && braid_value_size(&value) == 3);
}

struct others {
    double real;
    _Bool yes;
    char text[16];
    int64_t below;
    uint32_t newer;
    braid_text whole_text;
};

struct groups {
    uint32_t fixed[3];
    braid_value open;
};

static void bind_records(braid_timeline* timeline) {
    const braid_member of_others[] = {BRAID_MEMBER(struct others, real, BRAID_MEMBER_REAL),
                                      BRAID_MEMBER(struct others, yes, BRAID_MEMBER_BOOLEAN),
                                      BRAID_MEMBER(struct others, text, BRAID_MEMBER_CHARACTERS),
                                      BRAID_MEMBER(struct others, below, BRAID_MEMBER_SIGNED),
                                      BRAID_MEMBER(struct others, newer, BRAID_MEMBER_UNSIGNED),
                                      {.field = "text",
                                       .type = BRAID_MEMBER_TEXT,
                                       .offset = offsetof(struct others, whole_text),
                                       .size = sizeof(braid_text),
                                       .count = 0}};
    braid_binding* binding = braid_bind(timeline, "app:others", of_others, 6);
    struct others others;
    uint64_t absent = 0;
    CHECK(binding && braid_binding_declared(binding));
    CHECK(braid_binding_read(binding, find(timeline, "app:started"), &others, NULL) == 0);
    CHECK(braid_binding_read(binding, find(timeline, "app:others"), &others, &absent) == 1 &&
          absent == 1 << 4);
    CHECK(others.real == -2.25 && others.yes && others.below == -70000 && others.newer == 0);
    CHECK(says(others.whole_text, others.text) && others.text[0] == 't');

    const braid_member of_groups[] = {BRAID_ARRAY_MEMBER(struct groups, fixed, BRAID_MEMBER_UNSIGNED),
                                      BRAID_MEMBER(struct groups, open, BRAID_MEMBER_VALUE)};
    struct groups groups;
    binding = braid_bind(timeline, "app:groups", of_groups, 2);
    CHECK(braid_binding_read(binding, find(timeline, "app:groups"), &groups, NULL) == 1);
    CHECK(groups.fixed[2] == 65535 && braid_value_size(&groups.open) == 2);
}

int main(int count, char** arguments) {
    const char* paths[] = {arguments[count - 1], "/no/such/trace"};
    CHECK(!braid_timeline_open(paths, 2) && strstr(braid_error(), paths[1]));
    braid_timeline* timeline = braid_timeline_open(paths, 1);
    CHECK(timeline);
    read_values(timeline);
    bind_records(timeline);

    const braid_event* event = NULL;
    CHECK(braid_timeline_seek(timeline, INT64_MAX) == 0 && braid_timeline_next(timeline, &event) == 0);
    CHECK(!braid_timeline_warning(timeline, 0) && !braid_timeline_found_damage(timeline));
    braid_timeline_close(timeline);
    braid_timeline_close(NULL);
    return 0;
}
