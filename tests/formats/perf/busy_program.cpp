#include <ctime>

namespace work {

[[gnu::noinline]] unsigned spin(unsigned rounds) {
    volatile unsigned sum = 0;
    for (unsigned round = 0; round < rounds; ++round) {
        sum = sum + round;
    }
    return sum;
}

}  // namespace work

int main(int count, char** /*arguments*/) {
    while (std::clock() < CLOCKS_PER_SEC / 20) {
        work::spin(1'000'000 * count);
    }
}
