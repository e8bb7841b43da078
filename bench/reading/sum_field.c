// usage: sum-field-c TRACE
// Adds up the field `id` of every event through the C interface.

#include <braid/timeline.h>
#include <inttypes.h>
#include <stdio.h>

int main(int count, char** arguments) {
    braid_timeline* timeline = count == 2 ? braid_timeline_open((const char* const*)arguments + 1, 1) : NULL;
    if (!timeline) return 2;
    uint64_t sum = 0;
    for (const braid_event* event = NULL; braid_timeline_next(timeline, &event) > 0;) {
        const braid_value fields = braid_event_fields(event);
        const braid_value id = braid_value_member(&fields, "id");
        uint64_t number = 0;
        if (braid_value_kind(&id) == BRAID_KIND_UNSIGNED && braid_value_unsigned(&id, &number) >= 0)
            sum += number;
    }
    printf("%" PRIu64 "\n", sum);
    braid_timeline_close(timeline);
    return 0;
}
