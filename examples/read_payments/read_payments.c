/* Prints the shop's payments through the C interface, from any version of the shop on any machine. */
#include <braid/timeline.h>

#include <inttypes.h>
#include <stdio.h>

struct paid {
    uint32_t id;
    uint64_t cents;
    uint8_t by;
};

enum { has_no_method = 1 << 2 };

static const braid_member members[] = {
    BRAID_MEMBER(struct paid, id, BRAID_MEMBER_UNSIGNED),
    BRAID_MEMBER(struct paid, cents, BRAID_MEMBER_UNSIGNED),
    BRAID_MEMBER(struct paid, by, BRAID_MEMBER_UNSIGNED),
};

static int print_payments(braid_timeline* timeline) {
    braid_binding* binding = braid_bind(timeline, "shop:paid", members, sizeof members / sizeof *members);
    if (!binding) return -1;
    const braid_event* event = NULL;
    int status = 0;
    while ((status = braid_timeline_next(timeline, &event)) > 0) {
        struct paid paid;
        uint64_t absent = 0;
        status = braid_binding_read(binding, event, &paid, &absent);
        if (status < 0) break;
        if (status == 0) continue;
        printf("order %" PRIu32 ": %" PRIu64 " cents%s\n", paid.id, paid.cents,
               absent & has_no_method ? ""
               : paid.by              ? " by card"
                                      : " in cash");
    }
    return status;
}

int main(int count, char** arguments) {
    if (count < 2) {
        fputs("usage: read-payments TRACE...\n", stderr);
        return 2;
    }
    braid_timeline* timeline = braid_timeline_open((const char* const*)arguments + 1, (size_t)count - 1);
    const int failed = !timeline || print_payments(timeline) < 0;
    if (failed) fprintf(stderr, "%s\n", braid_error());
    for (size_t index = 0; timeline && braid_timeline_warning(timeline, index); ++index) {
        fprintf(stderr, "%s\n", braid_timeline_warning(timeline, index));
    }
    braid_timeline_close(timeline);
    return failed;
}
