#include <fmt/core.h>
#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "simulate/captures.hpp"
#include "simulate/perf_file.hpp"
#include "simulate/qemu.hpp"

namespace {

using namespace braid;
using namespace braid::simulate;

constexpr const char* usage = R"(usage: braid-simulate [OPTION...] -o OUT [--] PROGRAM [ARGUMENT...]

Runs an aarch64 or armv7 program under qemu-user, and writes simulated instruction trace of it.

  -o, --output OUT
  --to FORM           perf (the default), snapshot, or recording for a program linked with braid's tracer
  --protocol NAME     etm4, ete or ptm; by default ptm for armv7, except in a recording, and else etm4
  --cpus N            Processors to share; 2 by default
  --slice N           Instructions after which a thread moves to the next processor; 100000 by default
  --sync-period SIZE  Trace between synchronisations; 4k by default
  --size SIZE         Repeat the run, as new processes, until there is this much trace
  --per-thread        A buffer for each thread, without context IDs or timestamps
  --raw               No frames, as from TRBE; for ete
  --return-stack      Leave out the return addresses that a decoder can predict
  --sysroot DIR       The program's libraries; by default those of Debian's cross compiler
  --root DIR          Name the files below DIR as if it were /
  --executed FILE     Also list the thread ID and address of each instruction that was traced
)";

enum class Form : std::uint8_t { perf, snapshot, recording };

struct Request {
    RunOptions run;
    TraceOptions trace;
    PerfOptions perf;
    Form form = Form::perf;
    bool has_protocol = false;
    bool wants_help = false;
    std::string output;
    std::string executed;
};

template <class Choice>
Choice choose(std::string_view value, const std::array<std::string_view, 3>& names) {
    const auto found = std::ranges::find(names, value);
    if (found == names.end())
        throw UsageError(fmt::format("'{}' is none of {}, {} and {}", value, names[0], names[1], names[2]));
    return static_cast<Choice>(found - names.begin());
}

unsigned parse_count(std::string_view text) {
    unsigned count = 0;
    const auto [end, failure] = std::from_chars(text.begin(), text.end(), count);
    if (failure != std::errc() || end != text.end() || count == 0)
        throw UsageError(fmt::format("'{}' is not a positive whole number", text));
    return count;
}

Request parse_request(int count, char** arguments) {
    constexpr option options[] = {
        {"output", 1, nullptr, 'o'},   {"to", 1, nullptr, 't'},         {"protocol", 1, nullptr, 'p'},
        {"cpus", 1, nullptr, 'c'},     {"slice", 1, nullptr, 'l'},      {"sync-period", 1, nullptr, 'y'},
        {"size", 1, nullptr, 's'},     {"per-thread", 0, nullptr, 'T'}, {"raw", 0, nullptr, 'w'},
        {"sysroot", 1, nullptr, 'L'},  {"root", 1, nullptr, 'r'},       {"return-stack", 0, nullptr, 'R'},
        {"executed", 1, nullptr, 'e'}, {"help", 0, nullptr, 'h'},       {}};
    Request request;
    for (int letter = 0; (letter = getopt_long(count, arguments, "+o:h", options, nullptr)) != -1;) {
        switch (letter) {
            case 'o':
                request.output = optarg;
                break;
            case 't':
                request.form = choose<Form>(optarg, {"perf", "snapshot", "recording"});
                break;
            case 'p':
                request.trace.unit.protocol = choose<Protocol>(optarg, {"etm4", "ete", "ptm"});
                request.has_protocol = true;
                break;
            case 'c':
                request.trace.cpus = parse_count(optarg);
                break;
            case 'l':
                request.run.slice = parse_count(optarg);
                break;
            case 'y':
                request.trace.sync_period = parse_size(optarg);
                break;
            case 's':
                request.trace.least_size = parse_size(optarg);
                break;
            case 'T':
                request.perf.per_thread = true;
                request.trace.unit.context_ids = request.trace.unit.timestamps = false;
                break;
            case 'w':
                request.trace.raw = true;
                break;
            case 'R':
                request.trace.unit.return_stack = true;
                break;
            case 'L':
                request.run.sysroot = optarg;
                break;
            case 'r':
                request.perf.root = optarg;
                break;
            case 'e':
                request.executed = optarg;
                break;
            case 'h':
                return {.wants_help = true};
            default:
                throw UsageError("see 'braid-simulate --help'");
        }
    }
    request.run.command.assign(arguments + optind, arguments + count);
    if (request.output.empty() || request.run.command.empty())
        throw UsageError("give an output and a program; see 'braid-simulate --help'");
    return request;
}

void list_executed(const std::string& path, const Execution& execution) {
    std::string text;
    for (const Stretch& stretch : execution.stretches) {
        for (const std::uint32_t block : stretch.blocks) {
            for (const std::uint64_t address : execution.blocks[block].instructions) {
                text += fmt::format("{} {:x}\n", execution.threads[stretch.thread], address);
            }
        }
    }
    save_file(path, {text});
}

int simulate_request(Request request) {
    if (!request.perf.root.empty()) {
        const std::unique_ptr<char, void (*)(void*)> root(realpath(request.perf.root.c_str(), nullptr),
                                                          std::free);
        if (!root) throw_errno("cannot find " + request.perf.root);
        request.perf.root = root.get();
    }
    if (request.form == Form::recording) {
        // The system call shows each event's time in QEMU's log, which a counter would not.
        request.run.environment = {"BRAID_OUTPUT=" + request.output, "BRAID_CLOCK=clock_gettime"};
        request.run.follows_clock = request.perf.uses_raw_clock = true;
    }
    const Execution execution = run_under_qemu(request.run);
    // perf.data cannot say which counter PTM's timestamps come from, and a recording needs that.
    if (!request.has_protocol && !execution.is_64_bit && request.form != Form::recording)
        request.trace.unit.protocol = Protocol::ptm;
    const Trace trace = encode(execution, request.trace);

    if (request.form == Form::snapshot) {
        write_snapshot(request.output, execution, trace);
    } else if (request.form == Form::perf) {
        write_perf_data(request.output, execution, trace, request.perf);
    } else {
        if (access((request.output + "/events").c_str(), F_OK) != 0)
            throw Error("the program recorded no events; link it with braid's tracer, or choose --to perf");
        write_perf_data(request.output + "/etm.data", execution, trace, request.perf);
        save_file(
            request.output + "/etm-clock.tsv",
            {fmt::format("{0}\t{0}\t0\n{1}\t{1}\t0\n", execution.start_time, trace.chunks.back().end_time)});
    }
    if (!request.executed.empty()) list_executed(request.executed, execution);
    if (execution.cut_blocks != 0) {
        fmt::print(stderr, "braid-simulate: blocks left out because a signal may have cut them short: {}\n",
                   execution.cut_blocks);
    }
    fmt::print(stderr, "braid-simulate: {} instructions in {} of simulated trace\n",
               format_count(trace.instructions), format_size(trace.size));
    return execution.status;
}

}  // namespace

int main(int count, char** arguments) try {
    const Request request = parse_request(count, arguments);
    if (!request.wants_help) return simulate_request(request);
    std::fputs(usage, stdout);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "braid-simulate: %s\n", error.what());
    return dynamic_cast<const UsageError*>(&error) ? 2 : 1;
}
