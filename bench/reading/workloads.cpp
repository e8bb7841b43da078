#include "reading/workloads.hpp"

#include <map>

#include "support/recording.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

using test::Command;
using test::operator+;

/// Runs `recorder PATH program` unless that has been done.
const std::string& made_once(const Command& recorder, const Command& program) {
    static const test::TemporaryFolder folder;
    static std::map<Command, std::string> made;
    if (!made.contains(recorder + program)) {
        const std::string path = folder / std::to_string(made.size());
        process_seconds(recorder + Command{path} + program);
        // Writing it back would compete with the first reading.
        process_seconds({"sync", "-f", path});
        made[recorder + program] = path;
    }
    return made[recorder + program];
}

Command emitter(const Command& arguments) {
    const char* name = arguments.front() == "calls" ? "bench/reading/emit-calls" : "bench/reading/emit-work";
    return Command{test::build_path(name)} + arguments;
}

}  // namespace

const std::string& recording_of(const Command& program, const Command& options) {
    return made_once(Command{test::build_path("bin/braid"), "record"} + options + Command{"-o"},
                     Command{"--"} + program);
}

const std::string& work_recording(const Command& arguments) {
    return recording_of(emitter(arguments),
                        arguments.front() == "calls" ? Command{"--functions"} : Command{});
}

const std::string& spans_recording(std::uint64_t events) {
    return work_recording({"requests", std::to_string(events), "4"});
}

const std::string& uftrace_recording(const Command& arguments) {
    return made_once({"uftrace", "record", "--no-libcall", "--no-event", "-d"}, emitter(arguments));
}

const std::string& sampled_perf_data() {
    return made_once({"perf", "record", "-q", "-N", "--no-bpf-event", "-g", "-e", "cpu-clock:u", "-c",
                      "20000", "-m", "16M", "-o"},
                     emitter({"busy", "20000", "2"}));
}

double braid_milliseconds(const Command& arguments, const std::string& trace) {
    return 1000 * process_seconds(Command{test::build_path("bin/braid")} + arguments + Command{trace});
}

}  // namespace braid::bench
