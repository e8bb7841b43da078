/* Built with -finstrument-functions, and not linked with braid. It also gives a sampler something to see. */
#include <time.h>

__attribute__((noinline)) static int fibonacci(int number) {
    return number < 2 ? number : fibonacci(number - 1) + fibonacci(number - 2);
}

__attribute__((noinline)) static void spin(void) {
    for (volatile unsigned turn = 0; turn % 100000 != 0 || clock() < CLOCKS_PER_SEC / 5; turn = turn + 1) {
    }
}

int main(int count, char** arguments) {
    (void)arguments;
    if (count > 1) spin();
    return fibonacci(10) != 55;
}
