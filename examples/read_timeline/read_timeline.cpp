// Statistics of one numeric field, from traces of any format:
//
//     c++ -std=c++17 read_timeline.cpp $(pkg-config --cflags --libs braid-timeline) -o read-timeline
//     ./read-timeline shop:order price braid-trace

#include <braid/timeline.hpp>

#include <algorithm>
#include <cinttypes>
#include <cmath>
#include <cstdio>

namespace {

int print_statistics(const char* event_name, const char* field_name, const std::vector<std::string>& paths) {
    braid::Timeline timeline(paths);
    const braid::FieldHandle field = timeline.field(event_name, field_name);
    if (!field) {
        std::fprintf(stderr, "no event %s has a field %s\n", event_name, field_name);
        return 1;
    }

    std::uint64_t count = 0;
    double sum = 0;
    double largest = -INFINITY;
    for (const braid::Event& event : timeline) {
        if (event.name() == "braid:lost") std::fputs("events were lost here\n", stderr);
        if (const braid::Value value = event[field]) {
            ++count;
            sum += value.as_real();
            largest = std::max(largest, value.as_real());
        }
    }
    std::printf("count %" PRIu64 ", sum %g, largest %g\n", count, sum, largest);

    for (const std::string& warning : timeline.warnings()) {
        std::fprintf(stderr, "warning: %s\n", warning.c_str());
    }
    return 0;
}

}  // namespace

int main(int count, char** arguments) {
    if (count < 4) {
        std::fputs("usage: read-timeline EVENT FIELD TRACE...\n", stderr);
        return 2;
    }
    try {
        return print_statistics(arguments[1], arguments[2], {arguments + 3, arguments + count});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
