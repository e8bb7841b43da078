#include <numeric>

#include "base/escape.hpp"
#include "export/report/findings.hpp"

namespace braid::exports {
namespace {

using analysis::Span;
using timeline::Time;

constexpr const char* state_keys[] = {"running", "runnable", "blocked", "off_cpu"};

/// A JSON object or array, as text.
class Json {
public:
    explicit Json(char bracket = '{') : text_(1, bracket) {}

    Json& add(std::string_view json) {
        text_.append(text_.size() > 1 ? "," : "").append(json);
        return *this;
    }
    Json& raw(std::string_view key, std::string_view json) {
        return add(json_string(key).append(":").append(json));
    }
    Json& text(std::string_view key, std::string_view value) { return raw(key, json_string(value)); }
    Json& time(std::string_view key, Time value) { return raw(key, std::to_string(value)); }
    Json& count(std::string_view key, std::uint64_t value) { return raw(key, std::to_string(value)); }
    std::string end() const { return text_ + (text_[0] == '{' ? '}' : ']'); }

private:
    std::string text_;
};

template <typename Items, typename Describe>
std::string json_array(const Items& items, const Describe& describe) {
    Json array('[');
    for (const auto& item : items) {
        array.add(describe(item));
    }
    return array.end();
}

const char* kind_name(Span::Kind kind) {
    return kind == Span::Kind::async ? "async" : kind == Span::Kind::scope ? "scope" : "function";
}

Json& add_distribution(Json& object, const analysis::Distribution& durations) {
    Json buckets('[');
    const analysis::Distribution::Histogram histogram = durations.histogram();
    for (std::size_t bits = 0; bits < histogram.size(); ++bits) {
        const std::uint64_t below = std::uint64_t{1} << bits;
        if (histogram[bits] == 0) continue;
        buckets.add(
            Json().count("from", below / 2).count("below", below).count("count", histogram[bits]).end());
    }
    return object.count("count", durations.count())
        .time("min", durations.min())
        .time("p50", durations.percentile(50))
        .time("p99", durations.percentile(99))
        .time("max", durations.max())
        .raw("histogram", buckets.end());
}

std::string totals_json(const analysis::SpanTotals* totals) {
    Json object;
    object.text("name", totals->name->text).time("total", totals->total);
    if (totals->kind == Span::Kind::system_call) {
        object.count("errors", totals->errors);
    } else {
        object.text("kind", kind_name(totals->kind)).time("self", totals->self);
    }
    return add_distribution(object, totals->durations).count("unfinished", totals->unfinished).end();
}

Json thread_json(const Findings& findings, std::uint32_t index) {
    const analysis::Thread& thread = findings.thread(index);
    Json object;
    if (!findings.hosts.empty()) object.text("host", findings.hosts[thread.machine]);
    if (thread.pid != timeline::no_id) object.time("pid", thread.pid);
    if (thread.tid != timeline::no_id) object.time("tid", thread.tid);
    if (!thread.name.empty()) object.text("name", thread.name);
    return object;
}

Json& add_states(Json& object, const analysis::StateTimes& states) {
    for (std::size_t state = 0; state < states.size(); ++state) {
        object.time(state_keys[state], states[state]);
    }
    return object;
}

std::string seen_json(const analysis::SeenSpan& seen) {
    Json object;
    object.text("name", seen.span.name->text).time("begin", seen.span.begin);
    if (!seen.span.unfinished) object.time("duration", seen.span.duration());
    if (!seen.mark.empty()) object.text("mark", seen.mark);
    return object.end();
}

Json state_json(const analysis::StateInterval& interval) {
    Json object;
    object.text("state", state_keys[static_cast<std::size_t>(interval.state)]);
    if (interval.system_call) object.text("system_call", interval.system_call->text);
    return object;
}

std::string explanation_json(const Findings& findings, const analysis::Explanation& explanation) {
    const Span& span = explanation.instance.span;
    Json object;
    object.text("name", span.name->text)
        .text("kind", kind_name(span.kind))
        .raw("fields", "{" + explanation.fields + "}")
        .raw("thread", thread_json(findings, explanation.instance.thread).end())
        .time("begin", span.begin)
        .time("duration", span.duration())
        .time("median", explanation.instance.median);
    add_states(object, explanation.states)
        .time("unknown", std::accumulate(explanation.states.begin(), explanation.states.end(),
                                         span.duration(), std::minus()));
    Json calls;
    for (const auto& [name, time] : explanation.asleep_in) {
        calls.time(name, time);
    }
    object.raw("asleep_in", calls.end()).raw("inside", json_array(explanation.inside, seen_json));
    if (const auto& wait = explanation.longest_wait) {
        object.raw(
            "longest_wait",
            state_json(*wait).time("begin", wait->begin).time("duration", wait->end - wait->begin).end());
    }
    if (const auto& cause = explanation.cause) {
        constexpr const char* evidence[] = {"woke_it", "had_the_cpu", "coincides"};
        Json other = cause->state ? state_json(*cause->state) : Json();
        other.text("evidence", evidence[static_cast<std::size_t>(cause->evidence)])
            .raw("thread", thread_json(findings, cause->thread).end());
        if (cause->span) other.raw("span", seen_json(*cause->span));
        object.raw("cause", other.end());
    }
    return object.end();
}

std::string profile_json(const Findings::Profile& profile) {
    const char* counted = profile.event.empty() ? "calls" : "samples";
    const auto function_json = [&](const analysis::FunctionTotals* function) {
        return Json()
            .text("name", function->name->text)
            .count("self", function->self)
            .count("total", function->total)
            .count(counted, function->count)
            .end();
    };
    return Json()
        .text("source", profile.event.empty() ? "instruction_trace" : "samples")
        .text("unit", profile.event.empty() ? "instructions" : profile.event)
        .count("total", profile.totals->weight)
        .count(counted, profile.totals->count)
        .raw("functions", json_array(profile.functions, function_json))
        .end();
}

}  // namespace

std::string report_as_json(const Findings& findings) {
    const analysis::Statistics& statistics = findings.statistics;
    Json report;
    report.count("events", findings.summary.events);
    if (findings.summary.has_times())
        report.time("start", findings.summary.first).time("end", findings.summary.last);
    report.raw("spans", json_array(findings.spans, totals_json))
        .raw("slowest",
             json_array(findings.slowest, [&](auto& one) { return explanation_json(findings, one); }))
        .raw("threads", json_array(findings.threads, [&](const analysis::ThreadTotals* totals) {
                 Json object = thread_json(findings, totals->thread->index);
                 return add_states(object, totals->states)
                     .count("wake_ups", totals->wake_ups)
                     .time("longest_wake_up", totals->longest_wake_up)
                     .end();
             }));
    if (const analysis::ThreadTotals* slowest = findings.slowest_to_wake) {
        Json latency;
        add_distribution(latency, statistics.wake_up_latency)
            .time("total", statistics.wake_up_latency.sum())
            .raw("max_thread", thread_json(findings, slowest->thread->index).end())
            .time("max_begin", slowest->longest_wake_up_at);
        report.raw("wake_up_latency", latency.end());
    }
    return report.raw("system_calls", json_array(findings.system_calls, totals_json))
               .raw("profiles", json_array(findings.profiles, profile_json))
               .count("lost", statistics.lost.events)
               .count("uncounted_gaps", statistics.lost.uncounted_gaps)
               .count("instruction_trace_gaps", statistics.instruction_trace_gaps)
               .raw("damaged", findings.damaged ? "true" : "false")
               .raw("warnings", json_array(findings.warnings, json_string))
               .raw("not_recorded", json_array(findings.advice, json_string))
               .end() +
           "\n";
}

}  // namespace braid::exports
