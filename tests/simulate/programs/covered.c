/* Has lines that never run, for comparing coverage. */

static int never_called(int number) {
    number *= 3;
    return number + 1;
}

static int classify(int number) {
    int kind = 0;
    if (number > 1000) {
        kind = never_called(number);
    } else if (number % 3 == 0) {
        kind = 1;
    }
    switch (number % 4) {
        case 0:
            kind += 10;
            break;
        case 7:
            kind += 20;
            break;
        default:
            kind += 30;
    }
    return kind;
}

int main(int count, char** arguments) {
    int total = 0;
    for (int number = 0; number < 25; ++number) {
        total += classify(number);
    }
    while (count > 5) {
        total += arguments[--count][0];
    }
    return total == 0;
}
