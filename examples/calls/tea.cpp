// The program of the demonstration's simulated trace. It uses no library, so that it and its trace are small.

namespace tea {

volatile int cups;

[[gnu::noinline]] void boil(int degrees) {
    for (int degree = 20; degree < degrees; ++degree) {
        cups = 0;
    }
}

[[gnu::noinline]] void stir(int turns) {
    if (turns > 1) stir(turns - 1);
    cups = turns;
}

[[gnu::noinline]] void steep(int minutes) {
    stir(minutes);
    cups = minutes;
}

[[gnu::noinline]] void green() {
    boil(80);
    steep(2);
}

[[gnu::noinline]] void black() {
    boil(100);
    steep(3);
}

[[gnu::noinline]] void serve(void (*recipe)()) {
    recipe();
    cups = 1;
}

}  // namespace tea

extern "C" void _start() {
    tea::serve(tea::green);
    tea::serve(tea::black);
#ifdef __aarch64__
    asm volatile("mov x0, 0; mov x8, 93; svc 0");  // exit(0)
#endif
}
