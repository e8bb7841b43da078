/* usage: stepped STEP ARRIVAL. Kills itself on that arrival at that step, and says how many events were done.
 */
#include <signal.h>

#include "ticks.h"

static const char* fatal_step = "";
static int arrivals_left;
static unsigned finished;

void reached_step(const char* name) {
    if (strcmp(name, fatal_step) != 0 || --arrivals_left > 0) return;
    report("emitted", finished + (strcmp(name, "committed") == 0));
    kill(getpid(), SIGKILL);
}

int main(int count, char** arguments) {
    REQUIRE(count == 3);
    BRAID_MARK("the thread is named before the steps are counted");
    fatal_step = arguments[1];
    arrivals_left = atoi(arguments[2]);
    for (; finished < 1000000; ++finished) {
        emit(0, finished, 1);
    }
    return 1;
}
