/* Threads and calls that end in unusual ways. The argument names one. */

#include <pthread.h>
#include <setjmp.h>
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

int main(int count, char** arguments) {
    if (count != 2) return 2;
    if (strcmp(arguments[1], "jump") == 0) land();
    if (strcmp(arguments[1], "spin") == 0) spin();
    if (strcmp(arguments[1], "outlive") != 0) return 0;
    pthread_t thread;
    pthread_create(&thread, NULL, outlive, NULL);
    pthread_exit(NULL);
}
