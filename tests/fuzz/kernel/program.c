// Something for an ELF file to hold. It is never run.

int outside(int number);

__attribute__((noinline)) static int inner(int number) {
    return number > 3 ? outside(number) + 1 : 0;
}

int outer(int (*callback)(int), int count) {
    int sum = 0;
    while (count-- > 0) {
        sum += inner(callback(count));
    }
    return sum;
}
