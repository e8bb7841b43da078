#include "base/output.hpp"

#include <unistd.h>

#include "base/error.hpp"
#include "base/mapping_watch.hpp"
#include "base/terminal.hpp"

namespace braid {

void write_all(int descriptor, std::string_view data, const std::string& name) {
    while (!data.empty()) {
        const ssize_t written = write(descriptor, data.data(), data.size());
        if (written >= 0) {
            data.remove_prefix(static_cast<std::size_t>(written));
        } else if (errno != EINTR) {
            throw_errno("cannot write to " + name);
        }
    }
}

void write_standard_output(std::string_view data) {
    // Checking this many mapped files for truncation costs less than the write itself.
    check_mappings(256);
    clear_status_line();
    write_all(STDOUT_FILENO, data, "standard output");
}

}  // namespace braid
