#include <map>

#include "base/error.hpp"
#include "formats/ftrace/writer.hpp"
#include "formats/perf/writer.hpp"
#include "support/comparison.hpp"
#include "support/files.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

using test::Kernel;

constexpr std::uint64_t million_samples = 1'000'000;
constexpr int generated_cpus = 4;

std::uint64_t generated_time(std::uint64_t number) {
    return 1'000'000'000 + number * 731;
}

/// Two context switches for each event with dynamic fields.
bool is_switch(std::uint64_t number) {
    return number % 3 != 0;
}

std::string generated_record(std::uint64_t number) {
    const Kernel kernel({});
    const int tid = 41 + number % 7;
    return is_switch(number) ? kernel.sched_switch(tid, tid + 1)
                             : kernel.mixed(tid, number, "/usr/lib/locale/locale-archive");
}

/// All CPUs are busy at once, so that every event has to be merged.
std::string generate_perf_data(std::uint64_t count) {
    constexpr std::uint64_t round = 10'000;
    test::PerfWriter writer({}, {test::PerfWriter::tracepoint(Kernel::mixed_id),
                                 test::PerfWriter::tracepoint(Kernel::switch_id)});
    for (std::uint64_t start = 0; start < count; start += round) {
        for (int cpu = 0; cpu < generated_cpus; ++cpu) {
            for (std::uint64_t number = start + cpu; number < start + round; number += generated_cpus) {
                writer.hit({generated_time(number), 41 + cpu, cpu, is_switch(number)},
                           generated_record(number));
            }
        }
        writer.end_round();
    }
    return writer.file();
}

test::TraceDat generate_trace_dat(std::uint64_t count) {
    test::TraceDat trace{{}, {{}}};
    for (int cpu = 0; cpu < generated_cpus; ++cpu) {
        test::RingWriter ring({});
        for (std::uint64_t number = cpu; number < count; number += generated_cpus) {
            ring.add(generated_time(number), generated_record(number));
        }
        trace.instances[0].cpus.push_back(ring.finish());
    }
    return trace;
}

const test::TemporaryFolder& kernel_trace_folder() {
    static const test::TemporaryFolder folder;
    return folder;
}

/// The path of a file that is generated once. `kind` is perf, 6 or zstd.
std::string generated_trace(const std::string& kind, std::uint64_t count) {
    static std::map<std::pair<std::string, std::uint64_t>, std::string> made;
    std::string& path = made[{kind, count}];
    if (path.empty()) {
        path = kernel_trace_folder() / (kind + "-" + std::to_string(count));
        test::write_file(path, kind == "perf" ? generate_perf_data(count)
                               : kind == "6"  ? generate_trace_dat(count).version_6()
                                              : generate_trace_dat(count).version_7(kind));
    }
    return path;
}

/// A million real samples: `dd` enters and leaves two system calls for each byte.
std::string recorded_perf_data() {
    static const std::string path = [] {
        auto output = kernel_trace_folder() / "recorded";
        const std::string script =
            "test -d /sys/kernel/tracing/events || mount -t tracefs none /sys/kernel/tracing; "
            "perf record -q -N --no-bpf-event -m 64M -e 'raw_syscalls:*' -o \"$0\" "
            "dd if=/dev/zero of=/dev/null bs=1 count=250000";
        const auto outcome = test::run({"unshare", "-m", "sh", "-ec", script, output});
        if (outcome.status != 0) throw Error("recording tracepoints needs root");
        return output;
    }();
    return path;
}

test::Command printing(const std::string& path) {
    return {test::build_path("bin/braid"), "print", path};
}

Measurement print_beside(const std::string& path, test::Command peer) {
    peer.insert(peer.end(), {"-i", path});
    return {process_seconds(printing(path)) * 1000, process_seconds(peer) * 1000};
}

Comparison perf_speed(const std::string& name, const std::function<std::string()>& path) {
    return {name, "ms", "perf script", Goal::times_faster, 8, 3, [=] {
                return print_beside(path(), {"perf", "script"});
            }};
}

Comparison ftrace_speed(const std::string& name, const std::string& kind) {
    return {name, "ms", "trace-cmd report", Goal::times_faster, 5, 3, [=] {
                return print_beside(generated_trace(kind, million_samples), {"trace-cmd", "report"});
            }};
}

/// Sets 4 million events beside a tenth as many.
Comparison growth(const std::string& name, const std::string& kind, bool of_memory) {
    const auto measure = [=](std::uint64_t count) {
        const auto command = printing(generated_trace(kind, count));
        return of_memory ? peak_private_mebibytes(command) : process_seconds(command) * 1000;
    };
    return {
        name, of_memory ? "MiB" : "ms", "a tenth as many", Goal::times_at_most, of_memory ? 1.5 : 11, 3, [=] {
            return Measurement{measure(4 * million_samples), measure(4 * million_samples / 10)};
        }};
}

const Row kernel_trace_rows[] = {
    Row(perf_speed("perf/print 1 M recorded samples", recorded_perf_data)),
    Row(perf_speed("perf/print 1 M generated samples",
                   [] { return generated_trace("perf", million_samples); })),
    Row(growth("perf/time for 4 M samples", "perf", false)),
    Row(growth("perf/private memory for 4 M samples", "perf", true)),
    Row(ftrace_speed("ftrace/print 1 M events, version 6", "6")),
    Row(ftrace_speed("ftrace/print 1 M events, zstd", "zstd")),
    Row(growth("ftrace/time for 4 M events, zstd", "zstd", false)),
    Row(growth("ftrace/private memory for 4 M events, zstd", "zstd", true)),
};

}  // namespace
}  // namespace braid::bench
