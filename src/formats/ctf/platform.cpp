#include "formats/ctf/platform.hpp"

#include <algorithm>

namespace braid::ctf {

process::Source::Platform find_platform(const Metadata& metadata, const std::string& prefix) {
    using enum process::Source::Platform;
    const std::string tracer = metadata.variable("tracer_name");
    if (tracer == "braid-export") {
        const std::string said = metadata.variable(prefix + "platform");
        return said == name_of(zephyr) ? zephyr : said == name_of(other) ? other : linux_kernel;
    }
    // Zephyr's metadata has no environment.
    if (std::ranges::count(metadata.events, "thread_switched_in", &EventDeclaration::name) != 0)
        return zephyr;
    const bool is_linux = tracer == "braid" || tracer == "perf" || tracer.starts_with("lttng") ||
                          metadata.variable("sysname") == "Linux";
    return is_linux ? linux_kernel : other;
}

}  // namespace braid::ctf
