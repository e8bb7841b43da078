#include <dlfcn.h>

#include "ticks.h"

static unsigned long count_mappings(void) {
    FILE* maps = fopen("/proc/self/maps", "re");
    unsigned long count = 0;
    for (int letter = 0; (letter = fgetc(maps)) != EOF;) {
        count += letter == '\n';
    }
    fclose(maps);
    return count;
}

static void* use_plugin(const char* path, unsigned writer, unsigned first) {
    void* plugin = dlopen(path, RTLD_NOW);
    REQUIRE(plugin || !puts(dlerror()));
    void (*work)(unsigned, unsigned) = (void (*)(unsigned, unsigned))dlsym(plugin, "work");
    work(writer, first);
    return plugin;
}

static void reload(char** arguments) {
    unsigned long mappings = 0;
    for (unsigned round = 0; round < 300; ++round) {
        dlclose(use_plugin(arguments[0], 1, 10 * round));
        REQUIRE(!dlopen(arguments[0], RTLD_NOW | RTLD_NOLOAD));
        if (round == 10) mappings = count_mappings();
    }
    report("emitted", 3000);
    /* The pool is mapped again a few times as it grows. */
    mappings += 8;
    report("growth", count_mappings() > mappings ? count_mappings() - mappings : 0);
}

static void use_both(char** arguments) {
    for (unsigned round = 0; round < 1000; ++round) {
        emit(0, round, 1);
        use_plugin(arguments[0], 1, 10 * round);
        use_plugin(arguments[1], 2, 10 * round);
    }
    report("emitted", 21000);
}

const struct scenario library_scenarios[] = {{"reload", reload}, {"both", use_both}, {NULL, NULL}};
