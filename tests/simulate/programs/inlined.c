/* Functions that run only where they are inlined, for coverage. */

static volatile int sink;

int square(int number) {
    sink = number;
    return number * number;
}

static inline __attribute__((always_inline)) void twice_inlined(int number) {
    sink = number + 1;
}

static inline __attribute__((always_inline)) void never_called(void) {
    sink = 7;
}

int main(int count, char** arguments) {
    for (int round = 0; round < 9 + count; ++round) {
        sink = square(sink + round);
        twice_inlined(sink);
        if (sink == -5) never_called();
        twice_inlined(round);
    }
    return arguments == 0;
}
