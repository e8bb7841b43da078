#include "record/etm/plan.hpp"

#include <algorithm>

#include "base/bits.hpp"
#include "base/error.hpp"
#include "base/read_whole.hpp"
#include "base/text.hpp"
#include "record/etm/trial.hpp"
#include "record/processes.hpp"

namespace braid::record {
namespace {

constexpr std::uint64_t default_buffer_size = 4 << 20;

void set_field(EtmPlan& plan, const std::string& option, const std::string& name, std::uint64_t value) {
    const auto found = plan.pmu.fields.find(name);
    if (found == plan.pmu.fields.end()) {
        if (value == 0) return;
        throw Error("cannot use '" + option + "': this kernel's cs_etm has no '" + name + "', only " +
                    joined(keys_of(plan.pmu.fields)));
    }
    const Pmu::Field& field = found->second;
    if (value > field.mask())
        throw UsageError("cannot use '" + option + "': the most that it takes is " +
                         std::to_string(field.mask()));
    if (value == 0 && plan.pmu.get(plan.attributes, name) == 0) return;
    const std::uint64_t others = plan.attributes.config(field.word) & ~(field.mask() << field.low);
    plan.attributes.set_config(field.word, others | value << field.low);
}

/// The driver spends a counter on making timestamps frequent, and does not start without one.
bool can_stamp(const TraceUnit& unit) {
    return unit.has_timestamps() && (unit.is_version_3() || bits(unit.value("trcidr5", ~0U), 30, 28) != 0);
}

void choose_features(EtmPlan& plan, const EtmRequest& request) {
    const Pmu& pmu = plan.pmu;
    const bool can_all_stamp = pmu.fields.contains("timestamp") && std::ranges::all_of(pmu.units, can_stamp);
    std::string context_problem;
    for (const TraceUnit& unit : pmu.units) {
        if (context_problem.empty()) context_problem = pmu.context_id_problem(unit);
        if (!context_problem.empty() && request.context_ids.value_or(false))
            unit.refuse("context-ids", context_problem);
    }
    const bool names_its_context = std::ranges::any_of(
        request.terms, [](const EtmRequest::Term& term) { return term.name.starts_with("contextid"); });
    set_field(plan, "timestamps", "timestamp", request.timestamps.value_or(can_all_stamp));
    set_field(plan, "context-ids", "contextid",
              request.context_ids.value_or(context_problem.empty() && !names_its_context));
    set_field(plan, "cycles", "cycacc", request.cycles);
    set_field(plan, "cycles=" + std::to_string(request.cycle_threshold), "cc_threshold",
              request.cycle_threshold);
    set_field(plan, "return-stack", "retstack", request.return_stack);
    set_field(plan, "branch-broadcast", "branch_broadcast", request.branch_broadcast);
    for (const EtmRequest::Term& term : request.terms) {
        const bool is_named = pmu.configurations.contains(term.name);
        set_field(plan, term.name, is_named ? "configid" : term.name,
                  is_named ? pmu.configurations.at(term.name) : term.value);
    }

    if (request.per_thread) return;
    if (!request.timestamps && !can_all_stamp)
        plan.warnings.emplace_back(
            "these trace units give no timestamps, so instructions are dated only roughly");
    if (!request.context_ids && !context_problem.empty()) {
        plan.warnings.push_back(
            "the trace has no context IDs (" + context_problem +
            "), so threads that share a sink can be confused, and perf decodes it only with "
            "--etm=per-thread and --itrace=Z");
    }
}

/// Judges the attributes rather than the request, so that perf's spelling gets the same checks.
void check_unit(const EtmPlan& plan, const TraceUnit& unit, const EtmRequest& request,
                const std::vector<Clause>& clauses) {
    const auto value = [&](const char* field) { return plan.pmu.get(plan.attributes, field); };
    if (unit.is_version_3()) {
        // Any other bit makes this driver drop the three that it knows.
        const std::string reason = "the kernel's ETMv3 driver does not offer it";
        if (!clauses.empty()) unit.refuse(request.filters.front().text, reason + "; 'braid etm' can filter");
        if (value("branch_broadcast")) unit.refuse("branch-broadcast", reason);
        for (const char* field : {"contextid1", "contextid2", "preset", "configid"}) {
            if (value(field)) unit.refuse(field, reason);
        }
    }
    if (value("contextid2") && !(plan.pmu.uses_virtual_context_ids() && unit.has_virtual_context_ids()))
        unit.refuse("contextid2", "it needs a kernel at EL2, TRCIDR2.VMIDOPT and a 32-bit VMID");
    if ((value("contextid1") || value("contextid2")) && !plan.pmu.in_first_pid_namespace)
        unit.refuse("context-ids", plan.pmu.context_id_problem(unit));
    const auto points = static_cast<std::size_t>(std::ranges::count_if(clauses, &Clause::is_point));
    unit.check({.timestamps = value("timestamp") != 0,
                .cycles = value("cycacc") != 0,
                .cycle_threshold = static_cast<std::uint32_t>(value("cc_threshold")),
                .context_ids = value("contextid1") != 0,
                .return_stack = value("retstack") != 0,
                .branch_broadcast = value("branch_broadcast") != 0},
               clauses.size() - points, points);
    if (value("timestamp") && !can_stamp(unit))
        unit.refuse("timestamps",
                    "the driver needs a counter for them, and TRCIDR5.NUMCNTR says there is none");
}

void set_levels(EtmPlan& plan, bool user, bool kernel) {
    plan.attributes.fields.exclude_user = !user;
    plan.attributes.fields.exclude_kernel = plan.attributes.fields.exclude_hv = !kernel;
    if (!kernel) return;
    plan.kernel_symbols = read_whole(plan.system->root() + "/proc/kallsyms");
    plan.kernel_modules = read_whole(plan.system->root() + "/proc/modules");
}

void choose_levels(EtmPlan& plan, const EtmRequest& request) {
    const auto is_kernels = [](const Filter& filter) { return filter.file == "kernel"; };
    const bool is_implied = !request.user && !request.kernel;
    const bool kernel = is_implied ? std::ranges::any_of(request.filters, is_kernels) : request.kernel;
    const bool user =
        is_implied ? !kernel || !std::ranges::all_of(request.filters, is_kernels) : request.user;
    for (const Filter& filter : request.filters) {
        if (is_kernels(filter) ? kernel : user) continue;
        throw UsageError("cannot use '" + filter.text + "' unless '" + (user ? "kernel" : "user") +
                         "' is given too");
    }
    set_levels(plan, user, kernel);
}

void choose_sink(EtmPlan& plan, const EtmRequest& request) {
    const auto& sinks = plan.pmu.sinks;
    if (!request.sink.empty() && !sinks.contains(request.sink))
        throw Error("cannot use 'sink=" + request.sink + "': the sinks here are " + joined(keys_of(sinks)));
    if (!request.sink.empty()) set_field(plan, "sink", "sinkid", sinks.at(request.sink));
    plan.shared_sinks = request.sink.empty() ? keys_of(sinks) : std::vector{request.sink};
    // The kernel prefers a TRBE, which belongs to one processor and interrupts when it is full.
    if (std::ranges::any_of(plan.shared_sinks,
                            [](const std::string& sink) { return sink.starts_with("trbe"); }))
        plan.shared_sinks.clear();
}

/// A shared sink writes to the buffer of the first thread that uses it, and an ETR then hands nothing to a
/// later one that stops last. Only the buffers of processors can share it.
void choose_buffers(EtmPlan& plan, const EtmRequest& request, const Options& options) {
    const bool would_collide =
        options.attach_to && !plan.shared_sinks.empty() &&
        (threads_of(options.attach_to).size() > 1 || !descendants_of(options.attach_to).empty());
    plan.has_thread_buffers = request.per_thread && !would_collide;
    const auto point = std::ranges::find_if(request.filters, &Filter::is_point);
    if (point == request.filters.end() || plan.has_thread_buffers) return;
    throw Error("cannot use '" + point->text +
                "' on several threads: each would need its own buffer, and they share a sink; use function= "
                "or range=");
}

void choose_emptying(EtmPlan& plan, const EtmRequest& request, const Options& options) {
    plan.flush_period = request.flush_period.value_or(0);
    // A flight recorder wants only the last moments.
    plan.watches_sinks = request.flush_period != 0 && !options.snapshot;
    plan.holds = plan.watches_sinks && !options.drop;
    // The keeper needs a filter. Its long stretches mix threads, which context IDs or timestamps tell apart.
    const auto suits_keeper = [&](const TraceUnit& unit) {
        const std::uint32_t configuration = plan.configuration(unit);
        const bool names_threads = bits(configuration, 7, 6) != 0 && plan.pmu.has_threads_in_context_ids;
        return !unit.is_version_3() && unit.comparator_pairs() != 0 &&
               (names_threads || bit(configuration, 11));
    };
    plan.keeps_sink =
        plan.holds && plan.has_racing_threads() && std::ranges::all_of(plan.pmu.units, suits_keeper);
}

/// The ETMv3 driver tells user from kernel by bits that came with ETMv3.5 and PTM 1.1, and that it sets to
/// match nothing in the Secure state. No file says which state Linux runs in, so that is tried.
void trace_both_levels_if_need_be(EtmPlan& plan) {
    const perf_event_attr& fields = plan.attributes.fields;
    const TraceUnit& unit = plan.pmu.units.front();
    if (!unit.is_version_3() || (!fields.exclude_user && !fields.exclude_kernel)) return;
    if (unit.can_tell_levels() && traces_anything(plan)) return;
    const std::string reason = unit.can_tell_levels()
                                   ? "the kernel's driver cannot tell user from kernel in the Secure state"
                                   : "a " + unit.version() + " cannot tell user from kernel";
    EtmPlan both = plan;
    set_levels(both, true, true);
    try {
        if (!traces_anything(both)) return;
    } catch (const Error& error) {
        throw Error(reason + ", so both must be traced: " + error.what());
    }
    plan = std::move(both);
    plan.warnings.push_back(reason + ", so both are traced");
}

/// The driver keeps whether tracing has started in each event. With an event for each processor, that state
/// would stay behind when a thread moves.
void follow_threads_for_points(EtmRequest& request, const Options& options,
                               std::vector<std::string>& warnings) {
    const auto point = std::ranges::find_if(request.filters, &Filter::is_point);
    if (point == request.filters.end() || request.per_thread) return;
    if (options.whole_system) {
        throw UsageError("cannot use '" + point->text +
                         "' with -a: start and stop points follow one thread; use function= or range=");
    }
    request.per_thread = true;
    warnings.push_back("'" + point->text +
                       "' implies per-thread, so new threads and child processes are not traced");
}

}  // namespace

std::uint32_t EtmPlan::configuration(const TraceUnit& unit) const {
    const auto has = [&](const char* field) { return pmu.get(attributes, field) != 0; };
    const bool is_virtual = has("contextid2");
    return unit.configuration({.timestamps = has("timestamp"),
                               .cycles = has("cycacc"),
                               .context_ids = has("contextid1") || (has("contextid") && !is_virtual),
                               .return_stack = has("retstack"),
                               .branch_broadcast = has("branch_broadcast")}) |
           flag(is_virtual, 7) | flag(is_virtual, 15);
}

EtmPlan plan_etm(const Options& options, const std::string& program) {
    EtmRequest request = parse_etm_request(options.etm);
    if (options.max_size && !options.snapshot)
        throw UsageError("--max-size cannot trim instruction trace; use --snapshot to keep the latest");
    if (request.per_thread && options.whole_system) throw UsageError("cannot use 'per-thread' with -a");
    std::vector<std::string> warnings;
    follow_threads_for_points(request, options, warnings);

    EtmPlan plan{.system = options.etm_system ? options.etm_system : &EtmSystem::real(),
                 .buffer_size = request.buffer_size ? request.buffer_size : default_buffer_size,
                 .buffer_may_shrink = request.buffer_size == 0,

                 .is_system_wide = options.whole_system,
                 .bundle = request.bundle,
                 .warnings = std::move(warnings)};
    plan.pmu = Pmu::read(plan.system->root(), options.attach_to);
    perf_event_attr& fields = plan.attributes.fields;
    fields.type = plan.pmu.type;
    fields.size = PERF_ATTR_SIZE_VER5;
    fields.sample_period = 1;
    fields.sample_type =
        PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
    fields.sample_id_all = 1;
    fields.disabled = 1;
    fields.inherit = !options.whole_system && !request.per_thread;
    fields.enable_on_exec = !options.whole_system && !options.attach_to;

    choose_levels(plan, request);
    choose_features(plan, request);
    choose_sink(plan, request);
    choose_buffers(plan, request, options);
    choose_emptying(plan, request, options);

    const std::vector<Clause> clauses = resolve_filters(request.filters, options.whole_system ? "" : program,
                                                        plan.kernel_symbols, options.find_function);
    const auto is_stop = [](const Filter& filter) { return filter.kind == Filter::Kind::stop; };
    if (!request.filters.empty() && std::ranges::all_of(request.filters, is_stop)) {
        throw UsageError(
            "cannot use '" + request.filters.front().text +
            "' without start=: the kernel would never begin to trace; add one, such as start=main");
    }
    for (const Clause& clause : clauses) {
        const auto clashes = [&](const Clause& other) {
            return other.kind != clause.kind && other.file == clause.file &&
                   other.range.begin == clause.range.begin;
        };
        if (std::ranges::any_of(clauses, clashes))
            throw UsageError(
                "cannot use start= and stop= at one address: what is traced would be unpredictable");
    }
    for (const TraceUnit& unit : plan.pmu.units) {
        check_unit(plan, unit, request, clauses);
    }
    if (options.whole_system &&
        std::ranges::any_of(clauses, [](const Clause& one) { return !one.file.empty(); }))
        throw UsageError("with -a, a filter can only be @kernel");
    if (clauses.size() > plan.pmu.most_filters) {
        throw Error("the filters come to " + std::to_string(clauses.size()) +
                    " addresses or ranges, and the kernel takes " + std::to_string(plan.pmu.most_filters));
    }
    plan.filter = filter_string(clauses);
    trace_both_levels_if_need_be(plan);

    return plan;
}

}  // namespace braid::record
