/* usage: paced JUMP EXTRA_RATE PAUSE_MS [stop]. Records the system's time 200 times, with a pause halfway in
 * which the clock turns, or the recorder is stopped. */
#include <signal.h>

#include "fickle.h"
#include "tracer/programs/ticks.h"

BRAID_EVENT(test, paced, (u32, sequence), (u64, system_time));

int main(int count, char** arguments) {
    volatile struct fickle* orders = map_fickle();
    for (unsigned sequence = 0; sequence < 200; ++sequence) {
        BRAID_TRACE(test, paced, sequence, raw_time());
        usleep(1000);
        if (sequence != 100) continue;
        if (orders) {
            orders->jump = (uint64_t)atoll(arguments[1]);
            orders->extra_rate = (uint64_t)atoll(arguments[2]);
            orders->turn = raw_time();
        }
        if (count > 4) kill(getppid(), SIGSTOP);
        usleep(1000 * (unsigned)atoi(arguments[3]));
        if (count > 4) kill(getppid(), SIGCONT);
        if (count > 4) usleep(200000);
    }
    return 0;
}
