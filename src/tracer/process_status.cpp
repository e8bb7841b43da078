#include "tracer/process_status.hpp"

#include <fcntl.h>
#include <string.h>

namespace braid::tracer {
namespace {

uint32_t number_at(const char* digit) {
    uint32_t number = 0;
    for (; *digit >= '0' && *digit <= '9'; ++digit) {
        number = number * 10 + static_cast<uint32_t>(*digit - '0');
    }
    return number;
}

}  // namespace

ProcessStatus read_status(const char* path) {
    // The numbers of the fields, from proc_pid_stat(5).
    constexpr int name_field = 2;
    constexpr int parent_field = 4;
    constexpr int start_field = 22;
    char text[384] = "";
    const recording::File file(path, O_RDONLY);
    if (!file || read(file.get(), text, sizeof text - 1) <= 0) return {};
    ProcessStatus status{.id = number_at(text)};
    // The name may hold anything, brackets included.
    const char* place = strrchr(text, ')');
    for (int field = name_field + 1; place && field <= start_field && (place = strchr(place + 1, ' '));
         ++field) {
        if (field == parent_field) status.parent = number_at(place + 1);
        if (field == start_field) status.start_time = number_at(place + 1);
    }
    return status;
}

}  // namespace braid::tracer
