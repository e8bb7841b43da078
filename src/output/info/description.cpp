#include "output/info/description.hpp"

#include <algorithm>
#include <ctime>

#include "base/escape.hpp"
#include "base/quantity.hpp"
#include "query/selection.hpp"
#include "text/json.hpp"

namespace braid::output {
namespace {

using timeline::Summary;

struct DescribedSource {
    const formats::SourceInfo& info;
    const timeline::Alignment& alignment;
    Summary summary;
};

/// By class index.
using Counts = std::vector<std::uint64_t>;

struct NameTotal {
    std::uint64_t count = 0;
    std::vector<std::string> fields;
};

Summary total_of(const std::vector<DescribedSource>& sources) {
    Summary total;
    for (const DescribedSource& source : sources) {
        total.add(source.summary);
    }
    return total;
}

std::map<std::string, NameTotal> totals_by_name(const Counts& counts, const timeline::Catalog& catalog) {
    std::map<std::string, NameTotal> totals;
    for (std::size_t index = 0; index < counts.size(); ++index) {
        const timeline::EventClass& event_class = catalog.classes()[index];
        if (counts[index] == 0 || event_class.stands_in()) continue;

        NameTotal& total = totals[event_class.name];
        total.count += counts[index];
        for (const timeline::Field& field : event_class.fields()) {
            if (field.use != timeline::Field::Use::hidden &&
                std::ranges::count(total.fields, field.name) == 0) {
                total.fields.push_back(field.name);
            }
        }
    }
    return totals;
}

std::string clock_text(const timeline::ClockInfo& clock) {
    return clock.description.empty() ? std::string(clock_name(clock.id)) : clock.description;
}

timeline::Time duration_of(const Summary& summary) {
    return static_cast<timeline::Time>(
        std::min<__int128_t>(__int128_t{summary.last} - summary.first, timeline::end_of_time));
}

std::string padded(std::string text, std::size_t width) {
    return text.append(width - std::min(width, text.size()), ' ');
}

std::string row(const std::string& key, const std::string& value) {
    return "  " + padded(terminal_text(key), 15) + " " + terminal_text(value) + "\n";
}

std::string summary_rows(const Summary& summary, bool on_wall_clock, timeline::TimeUnit unit) {
    std::string rows = row("events", format_count(summary.events)) + row("lost", summary.lost.text());
    if (summary.throttles != 0) rows += row("throttles", format_count(summary.throttles));
    if (!summary.has_times()) return rows;
    std::string start = "@" + std::to_string(summary.first);
    const std::time_t seconds = summary.first / 1'000'000'000;
    if (std::tm parts{}; on_wall_clock && gmtime_r(&seconds, &parts)) {
        char date[64];
        start.append(date, std::strftime(date, sizeof date, " (%F %T UTC)", &parts));
    }
    return rows + row("start", start) + row("duration", format_length(duration_of(summary), unit));
}

void add_summary(Json& json, const Summary& summary) {
    json.member("events", summary.events).member("lost", summary.lost.events);
    json.member("uncounted_gaps", summary.lost.uncounted_gaps).member("throttles", summary.throttles);
    if (summary.has_times())
        json.member("start", summary.first)
            .member("end", summary.last)
            .member("duration", duration_of(summary));
}

std::string describe_as_text(const std::vector<DescribedSource>& sources, const Counts& counts,
                             const timeline::Catalog& catalog, timeline::TimeUnit unit) {
    std::string text;
    for (const auto& [info, alignment, summary] : sources) {
        const bool estimated = alignment.quality == timeline::Alignment::Quality::estimated;
        text += terminal_text(info.path) + "\n" + row("format", info.format) +
                summary_rows(summary, info.clock.id == timeline::ClockId::realtime, info.unit) +
                row("clock", clock_text(info.clock)) +
                row("alignment", std::string(quality_name(alignment.quality)) +
                                     (estimated ? " within " + format_duration(alignment.bound) : "") + ": " +
                                     alignment.explanation);
        for (const auto& [key, value] : info.details) {
            text += row(key, value);
        }
        text += "\n";
    }
    const Summary total = total_of(sources);
    if (sources.size() > 1) text += "together\n" + summary_rows(total, false, unit) + "\n";

    const auto totals = totals_by_name(counts, catalog);
    std::size_t name_width = 5;
    for (const auto& [name, counted] : totals) {
        name_width = std::clamp<std::size_t>(name.size(), name_width, 40);
    }
    const auto line = [&](const std::string& count, const std::string& name, const std::string& fields) {
        text += padded("", 13 - std::min<std::size_t>(count.size(), 13)) + count + "  " +
                terminal_text(fields.empty() ? name : padded(name, name_width) + " " + fields) + "\n";
    };
    line("count", "event", " fields");
    for (const auto& [name, counted] : totals) {
        std::string fields;
        for (const std::string& field : counted.fields) {
            fields += " " + field;
        }
        line(format_count(counted.count), name, fields);
    }
    return text;
}

std::string describe_as_json(const std::vector<DescribedSource>& sources, const Counts& counts,
                             const timeline::Catalog& catalog, timeline::TimeUnit unit, bool damaged) {
    const Summary total = total_of(sources);
    Json json;
    add_summary(json.open('{'), total);
    json.member("time_unit", name_of(unit)).member("damaged", damaged).key("sources").open('[');
    for (const auto& [info, alignment, summary] : sources) {
        add_summary(json.open('{').member("path", info.path).member("format", info.format), summary);
        json.member("clock", clock_text(info.clock)).member("alignment", quality_name(alignment.quality));
        if (alignment.quality <= timeline::Alignment::Quality::estimated)
            json.member("alignment_bound", alignment.bound);
        json.member("alignment_reason", alignment.explanation)
            .key("details")
            .members(info.details)
            .close('}');
    }
    json.close(']').key("counts").open('{');
    for (const auto& [name, named] : totals_by_name(counts, catalog)) {
        json.member(name, named.count);
    }
    return json.close('}').close('}').take() + "\n";
}

}  // namespace

std::string describe(query::Traces& traces, bool as_json) {
    std::vector<DescribedSource> sources;
    for (const formats::SourceInfo& info : traces.sources()) {
        sources.push_back({info, traces.alignments()[sources.size()]});
    }
    const timeline::Catalog& catalog = traces.context().catalog;
    Counts counts;
    timeline::Filter everything({});
    query::Selection selection(traces.take_timeline(), everything);
    selection.demand({.rows = timeline::Demand::sums, .sums_calls = true});
    selection.read([&](const query::Batch& batch) {
        counts.resize(catalog.classes().size());
        for (std::span<const timeline::Event> rest = batch.events; !rest.empty();) {
            const timeline::Event& first = rest.front();
            std::size_t length = 1;
            while (length < rest.size() && rest[length].event_class == first.event_class &&
                   rest[length].source == first.source) {
                ++length;
            }
            counts[first.event_class->index] += length;
            for (const timeline::Event& event : rest.first(first.event_class->stands_in() ? length : 0)) {
                for (const auto& [event_class, events] : bundle_of(event).counts) {
                    const timeline::EventClass* named = event_class->unnamed.named_class;
                    counts[(named ? named : event_class)->index] += events;
                }
            }

            sources[rest.front().source].summary.add(rest.first(length));
            rest = rest.subspan(length);
        }
        return true;
    });
    return as_json ? describe_as_json(sources, counts, catalog, traces.unit(),
                                      traces.context().warnings.found_damage())
                   : describe_as_text(sources, counts, catalog, traces.unit());
}

}  // namespace braid::output
