#include "record/doctor.hpp"

#include <braid/detail/counter.h>
#include <linux/capability.h>

#include <algorithm>
#include <ctime>

#include "base/bits.hpp"
#include "base/error.hpp"
#include "base/escape.hpp"
#include "base/quantity.hpp"
#include "base/read_whole.hpp"
#include "base/text.hpp"
#include "clock/clock.hpp"
#include "record/abandoned_pools.hpp"
#include "record/etm/pmu.hpp"
#include "record/kernel/perf_events.hpp"
#include "record/kernel/tracefs.hpp"

namespace braid::record {
namespace {

class Findings {
public:
    void heading(const std::string& name) { text += (text.empty() ? "" : "\n") + name + "\n"; }
    void good(const std::string& line) { text += "  ok       " + terminal_text(line) + "\n"; }
    void missing(const std::string& line, const std::string& fix) {
        text += "  missing  " + terminal_text(line) + "\n           fix: " + terminal_text(fix) + "\n";
    }
    /// For the recorder's own messages, which end in their remedy.
    void missing(const std::string& message) {
        const std::size_t split = std::min(message.find("; "), message.find(": run"));
        if (split == std::string::npos) return missing(message, "use a kernel that has it");
        missing(message.substr(0, split), message.substr(split + 2));
    }

    std::string text;
};

/// The best of several rounds, in nanoseconds to a tenth.
std::string cost_of_reading(const clock::Clock& clock) {
    constexpr std::uint64_t reads = 2000;
    std::uint64_t best = UINT64_MAX;
    for (int round = 0; round < 10; ++round) {
        const std::uint64_t start = clock::system_time(CLOCK_MONOTONIC_RAW);
        for (std::uint64_t count = 0; count < reads; ++count) {
            clock.read();
        }
        best = std::min(best, (clock::system_time(CLOCK_MONOTONIC_RAW) - start) * 10 / reads);
    }
    return std::to_string(best / 10) + "." + std::to_string(best % 10) + " ns";
}

void examine_clock(Findings& findings) {
    findings.heading("Clock");
    const char* reason = nullptr;
    const clock::Settings settings = clock::choose_built_in(&reason);
    clock::Clock clock;
    clock::Extension extension{};
    clock.open(settings, "", &extension);
    findings.good(std::string(clock::source_name(settings)) +
                  (settings.frequency ? " at " + format_count(settings.frequency) + " Hz" : "") + ", " +
                  cost_of_reading(clock) + " a reading");
    if (!reason) return;
    findings.missing(std::string("the processor's counter, which is cheaper: ") + reason,
                     std::string_view(BRAID_COUNTER_NAME).empty()
                         ? "name a board's timer with --clock timer,device=PATH"
                         : "see why with 'dmesg | grep -i clocksource', or use --clock timer,device=PATH");
}

/// Opens an event on this process, and never turns it on. Returns an errno value.
int try_event(bool with_kernel) {
    EventAttributes attributes;
    attributes.fields.size = PERF_ATTR_SIZE_VER5;
    attributes.fields.type = PERF_TYPE_SOFTWARE;
    attributes.fields.config = PERF_COUNT_SW_DUMMY;
    attributes.fields.disabled = attributes.fields.exclude_hv = 1;
    attributes.fields.exclude_kernel = !with_kernel;
    const Descriptor event(EtmSystem::real().open_event(attributes, 0, -1));
    return event ? 0 : errno;
}

bool is_privileged() {
    constexpr int perfmon = 38;
    const std::string status = read_whole("/proc/self/status");
    const std::size_t line = status.find("CapEff:");
    const std::uint64_t held = line == std::string::npos ? 0 : std::strtoull(&status[line + 7], nullptr, 16);
    // Only capabilities in the first user namespace count.
    const bool is_contained =
        !trimmed(read_if_possible("/proc/self/uid_map").value_or("4294967295")).ends_with("4294967295");
    return !is_contained && ((held >> CAP_SYS_ADMIN & 1) || (held >> perfmon & 1));
}

void examine_perf(Findings& findings) {
    const std::string paranoia(trimmed(read_whole("/proc/sys/kernel/perf_event_paranoid")));
    findings.heading("perf events" +
                     (paranoia.empty() ? "" : " (kernel.perf_event_paranoid is " + paranoia + ")"));
    const int own = try_event(false);
    const auto by_rule = [&](int level) {
        return own ? own : is_privileged() || std::atoi(paranoia.c_str()) <= level ? 0 : EACCES;
    };
    const auto report = [&](const std::string& what, int failure, int level) {
        if (failure == 0) return findings.good(what);
        const std::string why = explain_refusal(failure, level);
        const std::size_t split = why.find("; ");
        if (split == std::string::npos)
            return findings.missing(what + ": " + why, "run on a kernel that has them");
        findings.missing(what + ": " + why.substr(0, split), why.substr(split + 2));
    };
    report("switches, mappings and samples of your own programs", own, 2);
    report("samples and instruction trace inside the kernel", try_event(true), 1);
    report("the whole system (-a)", by_rule(0), 0);
    report("tracepoints (-k)", by_rule(-1), -1);
}

void examine_tracefs(Findings& findings) {
    findings.heading("tracefs");
    try {
        findings.good(format_count(Tracefs().names().size()) + " tracepoints");
    } catch (const Error& error) {
        findings.missing(error.what());
    }
}

/// The options of `--etm` that the unit and the driver both have.
std::string describe_unit(const Pmu& pmu, const TraceUnit& unit) {
    std::vector<std::string> features;
    const auto add = [&](bool present, const char* field, const std::string& option) {
        if (present && pmu.fields.contains(field)) features.push_back(option);
    };
    const bool is_new = !unit.is_version_3();
    add(unit.has_timestamps(), "timestamp", "timestamps");
    add(unit.has_cycles(), "cycacc",
        is_new && pmu.fields.contains("cc_threshold")
            ? "cycles (from " + std::to_string(unit.lowest_cycle_threshold()) + ")"
            : "cycles");
    add(pmu.context_id_problem(unit).empty(), "contextid", "context-ids");
    add(unit.has_return_stack(), "retstack", "return-stack");
    add(is_new && unit.has_branch_broadcast(), "branch_broadcast", "branch-broadcast");
    features.push_back(is_new ? std::to_string(unit.comparator_pairs()) + " address ranges"
                              : "no address filters");
    return unit.version() + " with " + joined(features);
}

void examine_context_ids(Findings& findings, const Pmu& pmu) {
    if (const std::string problem = pmu.context_id_problem(pmu.units.front()); !problem.empty())
        return findings.missing("context IDs: " + problem, "record one thread with --etm=per-thread");
    if (!pmu.has_threads_in_context_ids) {
        findings.missing(
            "thread IDs in the context IDs",
            "build the kernel with CONFIG_PID_IN_CONTEXTIDR=y, or record with --etm=no-context-ids");
    }
}

void examine_coresight(Findings& findings, const std::string& root) {
    findings.heading("CoreSight");
    Pmu pmu;
    try {
        pmu = Pmu::read(root);
    } catch (const Error& error) {
        return findings.missing(error.what());
    }
    std::map<std::string, std::vector<std::string>> alike;
    for (const TraceUnit& unit : pmu.units) {
        alike[describe_unit(pmu, unit)].push_back(unit.name);
    }
    for (const auto& [description, names] : alike) {
        findings.good(joined(names) + ": " + description);
    }
    findings.good("sinks: " + joined(keys_of(pmu.sinks)));
    if (!pmu.configurations.empty()) findings.good("configurations: " + joined(keys_of(pmu.configurations)));

    for (const std::string& sink : keys_of(pmu.sinks)) {
        const std::string flag_path = "/sys/bus/coresight/devices/" + sink + "/enable_sink";
        if (read_whole(root + flag_path).starts_with('1'))
            findings.missing(sink + " is held by a session in sysfs",
                             "run 'echo 0 | sudo tee " + flag_path + "'");
    }
    for (const TraceUnit& unit : pmu.units) {
        if (bits(unit.value("trcauthstatus"), 3, 2) == 2)
            findings.missing(unit.name + " is forbidden to trace (TRCAUTHSTATUS)",
                             "have the firmware assert NIDEN");
    }
    examine_context_ids(findings, pmu);
    if (std::ranges::any_of(pmu.units, [](const TraceUnit& unit) { return unit.timestamp_source != 1; })) {
        findings.missing(
            "timestamps on the system's clock, so instructions are dated only roughly",
            "this needs a kernel that has ts_source, on a processor with Armv8.4 self-hosted trace");
    }
}

}  // namespace

std::string examine_machine(const std::string& root) {
    Findings findings;
    examine_clock(findings);
    if (const std::uint64_t freed = reclaim_abandoned_pools()) {
        findings.heading("Shared memory");
        findings.good("freed " + format_size(freed) +
                      " that killed recorders had left for recordings that are gone");
    }
    examine_perf(findings);
    examine_tracefs(findings);
    examine_coresight(findings, root);
    return findings.text;
}

}  // namespace braid::record
