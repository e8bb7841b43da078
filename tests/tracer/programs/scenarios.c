/* usage: scenarios NAME [ARGUMENT...] */
#include "ticks.h"

int main(int count, char** arguments) {
    const struct scenario* lists[] = {process_scenarios, thread_scenarios, signal_scenarios,
                                      value_scenarios,   pool_scenarios,
#ifndef STATIC_PROGRAM
                                      library_scenarios
#endif
    };
    for (size_t list = 0; count > 1 && list < sizeof lists / sizeof(void*); ++list) {
        for (const struct scenario* scenario = lists[list]; scenario->name; ++scenario) {
            if (strcmp(scenario->name, arguments[1]) != 0) continue;
            scenario->run(arguments + 2);
            return 0;
        }
    }
    return 98;
}
