#include "support/machine.hpp"

#include <linux/perf_event.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/process.hpp"

namespace braid::test {
namespace {

bool opens(perf_event_attr attributes) {
    attributes.size = sizeof attributes;
    attributes.disabled = 1;
    return static_cast<bool>(Descriptor(
        static_cast<int>(syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))));
}

}  // namespace

bool has_perf_events() {
    perf_event_attr attributes{};
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_CPU_CLOCK;
    attributes.exclude_kernel = 1;
    attributes.exclude_hv = 1;
    return opens(attributes);
}

bool has_tracepoint(const std::string& name) {
    const std::string file = "/sys/kernel/tracing/events/" + name + "/id";
    Outcome id = run({"cat", file});
    if (id.status != 0)
        id = run(
            {"unshare", "-m", "sh", "-c", R"(mount -t tracefs none /sys/kernel/tracing && cat "$0")", file});
    if (id.status != 0) return false;
    perf_event_attr attributes{};
    attributes.type = PERF_TYPE_TRACEPOINT;
    attributes.config = std::stoull(id.output);
    attributes.sample_period = 1;
    attributes.sample_type = PERF_SAMPLE_RAW;
    return opens(attributes);
}

bool can_attach() {
    // Yama treats a child differently, so its sibling tries.
    const Process target({"sleep", "60"});
    const pid_t sibling = fork();
    if (sibling == 0) _exit(ptrace(PTRACE_SEIZE, target.id(), nullptr, nullptr) == 0 ? 0 : 1);
    int status = 1;
    return sibling > 0 && waitpid(sibling, &status, 0) == sibling && status == 0;
}

bool can_unshare_mounts() {
    return run({"unshare", "-m", "true"}).status == 0;
}

}  // namespace braid::test
