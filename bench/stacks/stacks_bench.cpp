// Sampling redis with whole stacks, beside `perf record --call-graph dwarf`.

#include <chrono>
#include <filesystem>
#include <thread>

#include "base/error.hpp"
#include "support/comparison.hpp"
#include "support/compiler.hpp"
#include "support/files.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

struct SampledRedis {
    /// From the end of the server to the end of the report.
    double seconds = 0;
    double mebibytes = 0;
    bool has_whole_stacks = false;
};

double mebibytes_in(const std::string& folder) {
    std::uintmax_t bytes = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file()) bytes += entry.file_size();
    }
    return static_cast<double>(bytes) / (1 << 20);
}

/// The commands run in a folder of their own. `recorder` is followed by the server's command.
SampledRedis sample_redis(const test::Command& recorder, const test::Command& reporter) {
    for (const char* program : {"redis-server", "redis-benchmark", "perf"}) {
        if (!test::has_program(program)) throw Error(std::string(program) + " is not installed");
    }
    const test::TemporaryFolder folder;
    const auto in_folder = [&](test::Command command) {
        command.insert(command.begin(), {"env", "-C", folder.path()});
        return command;
    };
    test::Command recording = in_folder(recorder);
    recording.insert(recording.end(),
                     {"redis-server", "--port", "0", "--unixsocket", "socket", "--save", ""});
    test::Process server(recording);
    for (int tries = 0; !std::filesystem::exists(folder / "socket"); ++tries) {
        if (tries == 1000) throw Error("redis did not start: " + server.errors_so_far());
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    process_seconds(in_folder({"redis-benchmark", "-s", "socket", "-q", "-n", "100000", "-t",
                               "set,get,incr,lpush,sadd,zadd,hset,lrange_100"}));
    test::run(in_folder({"redis-cli", "-s", "socket", "shutdown", "nosave"}));

    SampledRedis result;
    result.seconds = seconds_taken([&] {
        if (server.wait().status != 0) throw Error(recorder.front() + " could not record");
        result.has_whole_stacks = test::run(in_folder(reporter)).output.find("aeMain") != std::string::npos;
    });
    result.mebibytes = mebibytes_in(folder.path());
    return result;
}

/// Both reports give each function's own and total share. perf's is spared its graphs of calls, and the
/// inlined functions that it would run addr2line for.
Comparison redis_row(const std::string& name, const std::string& unit, double target,
                     double SampledRedis::* amount) {
    const auto measure = [=] {
        const std::string braid = test::build_path("bin/braid");
        const SampledRedis ours = sample_redis({braid, "record", "-o", "trace", "--sample", "4000", "--"},
                                               {braid, "report", "--top", "1000", "trace"});
        const SampledRedis perf = sample_redis(
            {"perf", "record", "-q", "-N", "--no-bpf-event", "-F", "4000", "--call-graph", "dwarf", "--"},
            {"perf", "report", "--stdio", "--no-inline", "-g", "none"});
        return Measurement{ours.*amount, perf.*amount, "at perf's default of 4 kHz",
                           ours.has_whole_stacks && perf.has_whole_stacks};
    };
    return {name, unit, "perf, dwarf", Goal::times_faster, target, 3, measure};
}

const Row stack_rows[] = {
    Row(redis_row("stacks/redis, from its end to a report", "s", 5, &SampledRedis::seconds)),
    Row(redis_row("stacks/redis, disk", "MiB", 20, &SampledRedis::mebibytes)),
};

}  // namespace
}  // namespace braid::bench
