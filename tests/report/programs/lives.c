/* Threads and calls that end in unusual ways. The argument names one. */

#include <braid/trace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline)) static void

static volatile long counter;
static jmp_buf landing;

KEPT in_child(void) {
    ++counter;
}

KEPT after_children(void) {
    ++counter;
}

/* More children than the reader keeps of ended threads. */
static void* outlive(void* unused) {
    usleep(20000);
    for (int count = 0; count < 1100; ++count) {
        if (fork() == 0) {
            in_child();
            _exit(0);
        }
        wait(NULL);
    }
    after_children();
    return unused;
}

KEPT jump_out(void) {
    longjmp(landing, 1);
}

KEPT land(void) {
    usleep(20000);
    if (setjmp(landing) == 0) jump_out();
}

KEPT spin(void) {
    while (++counter < 100000000) {
    }
}

KEPT nest(int count) {
    BRAID_SCOPE("around");
    for (int index = 0; index < count; ++index) {
        BRAID_SCOPE("inner");
    }
}

/* Fills the pool while the recorder is stopped, after spans that each take several chunks. */
KEPT flood(void) {
    for (int count = 0; count < 10; ++count) {
        BRAID_SCOPE("before");
        for (int index = 0; index < 500; ++index) {
            BRAID_SCOPE("inner");
        }
        usleep(10000);
    }
    usleep(80000);
    kill(getppid(), SIGSTOP);
    {
        BRAID_SCOPE("around");
        for (int index = 0; index < 100000; ++index) {
            BRAID_SCOPE("inner");
        }
        kill(getppid(), SIGCONT);
        usleep(500000);
    }
}

int main(int count, char** arguments) {
    if (count != 2) return 2;
    if (strcmp(arguments[1], "jump") == 0) land();
    if (strcmp(arguments[1], "spin") == 0) spin();
    if (strcmp(arguments[1], "nest") == 0) nest(5000);
    if (strcmp(arguments[1], "flood") == 0) flood();

    if (strcmp(arguments[1], "outlive") != 0) return 0;
    pthread_t thread;
    pthread_create(&thread, NULL, outlive, NULL);
    pthread_exit(NULL);
}
