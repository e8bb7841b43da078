/* A branch that goes one way nine times in ten, for a compiler's profile. */

#ifndef WITHOUT_WORK
__attribute__((noinline)) int work(int count) {
    volatile int sum = 0;
    for (int number = 0; number < count; ++number) {
        if (number % 10 != 0) {
            sum += number;
        } else {
            sum = sum / 7 - sum;
        }
    }
    return sum;
}
#else
int work(int count);
#endif

int main(void) {
    for (int round = 0; round < 50; ++round) {
        work(200);
    }
    return 0;
}
