/* Records itself. While its drain is part of the way through the pool, a child fills many chunks. Both are
 * killed after that drain, so the files hold what it wrote and the pool the rest. */
#include <sys/wait.h>

#include "ticks.h"

enum { child_ticks = 100000 };

static pid_t child;
static int chunks_until_pause;

static void await_child_stop(void) {
    int status = 0;
    REQUIRE(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
}

void reached_step(const char* name) {
    if (strcmp(name, "scanning") != 0 || chunks_until_pause == 0) return;
    if (--chunks_until_pause > 0) return;
    kill(child, SIGCONT);
    await_child_stop();
}

int main(void) {
    child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        emit(1, 0, 1);
        raise(SIGSTOP);
        emit(1, 1, child_ticks - 1);
        raise(SIGSTOP);
        _exit(1);
    }
    await_child_stop();
    /* The child holds one of the first chunks. */
    chunks_until_pause = 8;
    unsigned own_ticks = 0;
    while (chunks_until_pause != 0) {
        emit(0, own_ticks++, 1);
    }
    report("emitted", own_ticks + child_ticks);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    kill(getpid(), SIGKILL);
}
