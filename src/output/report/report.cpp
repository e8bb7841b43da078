#include "output/report/report.hpp"

#include <algorithm>

#include "analysis/analyser.hpp"
#include "base/escape.hpp"
#include "output/report/findings.hpp"
#include "output/values.hpp"

namespace braid::output {
namespace {

using timeline::Event;

/// The inside of a JSON object, or `id=3 item="tea"`.
std::string describe_payload(const Event& event, bool json) {
    std::vector<NamedField> payload;
    std::vector<LabelledField> labelled;
    for (const timeline::Field& field : event.event_class->fields()) {
        if (field.use != timeline::Field::Use::payload) continue;
        payload.push_back({field.name, &field});
        labelled.emplace_back(&field, Snippet(" " + terminal_text(field.name) + "="));
    }
    TextBuffer buffer;
    char* end = json ? put_fields<Notation::json>(buffer, buffer.begin(), event, json_members(payload))
                     : put_fields<Notation::text>(buffer, buffer.begin(), event, labelled);
    return {buffer.begin(), end};
}

/// Returns whether the filter left anything out.
bool add_up(query::Selection& selection, analysis::Analyser& analyser, analysis::Statistics& statistics,
            timeline::Summary& summary) {
    bool is_filtered = false;
    for (query::Selection::Part& part : selection.parts()) {
        selection.read(part, [&](std::span<const Event> batch, std::span<const Event* const> selected) {
            for (const Event& event : batch) {
                summary.events += !event.event_class->is_derived();
                if (event.time == timeline::no_time || event.event_class->role == timeline::Role::bookkeeping)
                    continue;
                summary.first = std::min(summary.first, event.time);
                summary.last = std::max(summary.last, event.time);
            }
            if (selected.size() == batch.size()) {
                statistics.is_selected = true;
                analyser.see(batch);
                return true;
            }
            is_filtered = true;
            query::for_each_event(batch, selected, [&](const Event& event, bool is_selected) {
                statistics.is_selected = is_selected;
                analyser.see(event);
            });
            return true;
        });
        analyser.finish();
    }
    return is_filtered;
}

/// The largest first, and equal ones in the order found.
template <typename Item>
void rank(std::vector<const Item*>& items, std::uint64_t (*size)(const Item&)) {
    std::multimap<std::uint64_t, const Item*, std::greater<>> ranked;
    for (const Item* item : items) {
        ranked.emplace(size(*item), item);
    }
    std::ranges::transform(ranked, items.begin(), [](const auto& entry) { return entry.second; });
}

void add_profile(Findings& findings, const std::string& event, const analysis::Profile& profile) {
    if (profile.count == 0) return;
    auto& functions = findings.profiles.emplace_back(Findings::Profile{event, &profile}).functions;
    for (const analysis::FunctionTotals& function : profile.functions) {
        if (function.name) functions.push_back(&function);
    }
    rank<analysis::FunctionTotals>(functions, [](auto& function) { return function.self; });
}

void arrange(Findings& findings) {
    const analysis::Statistics& statistics = findings.statistics;
    for (const analysis::SpanTotals& totals : statistics.spans) {
        if (totals.durations.count() + totals.unfinished == 0) continue;
        (totals.kind == analysis::Span::Kind::system_call ? findings.system_calls : findings.spans)
            .push_back(&totals);
    }
    for (auto* list : {&findings.spans, &findings.system_calls}) {
        rank<analysis::SpanTotals>(*list,
                                   [](auto& totals) { return static_cast<std::uint64_t>(totals.total); });
    }
    for (const analysis::ThreadTotals& thread : statistics.threads) {
        if (thread.states != analysis::StateTimes{}) findings.threads.push_back(&thread);
        const analysis::ThreadTotals* slowest = findings.slowest_to_wake;
        if (thread.longest_wake_up > (slowest ? slowest->longest_wake_up : 0))
            findings.slowest_to_wake = &thread;
    }
    rank<analysis::ThreadTotals>(findings.threads,
                                 [](auto& thread) { return static_cast<std::uint64_t>(thread.states[0]); });
    add_profile(findings, "", statistics.decoded);
    for (const auto& [event, profile] : statistics.sampled) {
        add_profile(findings, event, profile);
    }
}

void advise(Findings& findings, bool is_filtered) {
    const bool has_undivided =
        std::ranges::any_of(findings.threads, [](const analysis::ThreadTotals* thread) {
            return thread->states[static_cast<std::size_t>(analysis::State::off_cpu)] != 0;
        });
    const auto add_if = [&](bool lacks, const char* text) {
        if (lacks) findings.advice.emplace_back(text);
    };
    add_if(findings.threads.empty(),
           "context switches: no thread left its CPU, or they were not recorded; 'braid doctor' says if they "
           "can be");
    add_if(
        !findings.slowest_to_wake,
        "wake-ups, which divide time off CPU into blocked and runnable: sudo braid record -a -k 'sched:*'");
    add_if(findings.slowest_to_wake && has_undivided,
           "some wake-ups, such as those by timers and other processes: sudo braid record -a -k 'sched:*'");
    add_if(findings.system_calls.empty() && !is_filtered, "system calls: sudo braid record -k 'syscalls:*'");
    add_if(findings.profiles.empty() && !is_filtered,
           "samples, for the hottest functions: braid record --sample 1000");
}

}  // namespace

std::string make_report(query::Selection& selection, const ReportOptions& options) {
    const timeline::Catalog& catalog = selection.context().catalog;
    std::vector<query::Selection::Part>& parts = selection.parts();
    analysis::Statistics statistics(options.slowest);
    analysis::Analyser first_reading(catalog, statistics);
    Findings findings{.statistics = statistics, .origin = selection.start()};
    const bool is_filtered = add_up(selection, first_reading, statistics, findings.summary);
    arrange(findings);
    advise(findings, is_filtered);

    const std::vector<analysis::Instance> instances = statistics.slowest();
    analysis::Explainer explainer(instances,
                                  [&](const Event& event) { return describe_payload(event, options.json); });
    analysis::Analyser second_reading(catalog, explainer);
    for (query::Selection::Part& part : parts) {
        if (parts.size() > 1) findings.hosts.push_back(part.host);
        if (instances.empty()) continue;
        selection.read(part, [&](std::span<const Event> batch, auto) {
            second_reading.see(batch);
            // Threads of later machines keep their indices only if all before them are seen.
            return parts.size() > 1 || !explainer.is_done(batch.front().time, !findings.threads.empty());
        });
        second_reading.finish();
    }
    findings.slowest = explainer.result();
    findings.damaged = selection.context().warnings.found_damage();
    findings.warnings = options.warnings;
    return options.json ? report_as_json(findings) : report_as_text(findings, options);
}

}  // namespace braid::output
