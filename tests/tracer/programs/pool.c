#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "ticks.h"

/* Overwrites the recording's own pool at random, as a wild pointer would, while events flow. */
static void scribble(char** arguments) {
    const int file = open(getenv("BRAID_POOL"), O_RDWR | O_CLOEXEC);
    struct stat status;
    REQUIRE(file >= 0 && fstat(file, &status) == 0);
    const size_t size = (size_t)status.st_size;
    unsigned char* pool = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    unsigned seed = (unsigned)atoi(arguments[0]);
    emit(0, 0, 1000);
    /* A whole round of the recorder's that starts this late has written those. */
    usleep(250000);
    const volatile uint32_t* heartbeat = (const volatile uint32_t*)(pool + 260);
    for (const uint32_t first = *heartbeat; *heartbeat - first < 2;) {
        usleep(1000);
    }
    for (unsigned round = 0; round < 60; ++round) {
        emit(1, 1000 * round, 1000);
        for (unsigned count = 0; count < 20 * round * round; ++count) {
            pool[(size_t)rand_r(&seed) % size] = (unsigned char)rand_r(&seed);
        }
        usleep(2000);
    }
    memset(pool, seed % 2 ? 0xFF : 0x01, size);
    usleep(150000);
    if (seed % 3 == 0 || arguments[1]) REQUIRE(ftruncate(file, 0) == 0);
    _exit(7);
}

const struct scenario pool_scenarios[] = {{"scribble", scribble}, {NULL, NULL}};
