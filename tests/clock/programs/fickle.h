/* A clock that follows the system's, as the file FICKLE_CLOCK says: one line, then after `turn` another. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

struct fickle {
    uint64_t turn;
    uint64_t jump;
    uint64_t extra_rate;
};

static inline uint64_t raw_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline volatile struct fickle* map_fickle(void) {
    const char* path = getenv("FICKLE_CLOCK");
    return path ? mmap(NULL, sizeof(struct fickle), PROT_READ | PROT_WRITE, MAP_SHARED,
                       open(path, O_RDWR | O_CLOEXEC), 0)
                : NULL;
}
