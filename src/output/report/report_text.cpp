#include <algorithm>
#include <cstdio>
#include <map>
#include <ranges>

#include "base/counted.hpp"
#include "base/escape.hpp"
#include "base/quantity.hpp"
#include "output/print/line_plan.hpp"
#include "output/report/cut_stacks.hpp"
#include "output/report/findings.hpp"
#include "output/report/processes.hpp"
#include "output/report/waits.hpp"

namespace braid::output {
namespace {

using analysis::Distribution;
using analysis::Span;
using analysis::SpanTotals;
using timeline::Time;
using Cells = std::vector<std::string>;

constexpr const char* state_names[] = {"running", "waiting for a CPU", "blocked", "off CPU"};

std::string percentage(std::uint64_t part, std::uint64_t whole) {
    char text[32];
    std::snprintf(text, sizeof text, "%.1f%%",
                  whole == 0 ? 0 : 100.0 * static_cast<double>(part) / static_cast<double>(whole));
    return text;
}

/// Tells the functions of one table apart where their names do not.
class Labels {
public:
    void include(const analysis::Name& name) { ++counts_[name.text]; }
    std::string of(const analysis::Name& name) const {
        return terminal_text(counts_.at(name.text) > 1 ? name.qualified() : name.text);
    }

private:
    std::map<std::string_view, unsigned> counts_;
};

/// Histograms on one logarithmic axis, a character for each doubling.
class Axis {
public:
    void include(const Distribution& durations) {
        if (durations.count() == 0) return;
        lowest_ = std::min(lowest_, durations.min());
        highest_ = std::max(highest_, durations.max());
    }

    std::string title(timeline::TimeUnit unit) const {
        return lowest_ > highest_ ? ""
                                  : format_length(lowest_, unit) + " to " + format_length(highest_, unit);
    }

    std::string draw(const Distribution& durations) const {
        constexpr const char* bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
        const Distribution::Histogram counts = durations.histogram();
        const std::uint64_t most = *std::ranges::max_element(counts);
        std::string drawn;
        for (std::size_t bits = width(lowest_); most != 0 && bits <= width(highest_); ++bits) {
            drawn += counts[bits] == 0 ? "·" : bars[(counts[bits] * 8 - 1) / most];
        }
        return drawn;
    }

private:
    static std::size_t width(Time time) { return std::bit_width(static_cast<std::uint64_t>(time)); }

    Time lowest_ = timeline::end_of_time;
    Time highest_ = 0;
};

class TextReport {
public:
    TextReport(const Findings& findings, const ReportOptions& options)
        : findings_(findings), rows_(options.rows), paint_{options.colour} {}

    std::string write() {
        timeline::Summary summary = findings_.summary;
        // A program that hangs has no events, and is recorded all the same.
        for (const analysis::ProcessTree::Node& node : findings_.processes.nodes()) {
            if (!node.is_unfinished() || node.end <= findings_.summary.last) continue;
            summary.first = std::min(summary.first, node.start);
            summary.last = node.end;
        }
        text_ = counted(summary.events, "event");
        // Decoded calls have times but are not counted, and a range may hold only the end of one.
        if (summary.has_times() && (summary.events != 0 || summary.first != summary.last))
            text_ += " in " + duration(elapsed(summary.first, summary.last));
        text_ += "\n";
        if (findings_.unit != timeline::TimeUnit::nanoseconds)
            text_.append("Note: ").append(explain(findings_.unit)).append(".\n");
        write_losses();
        write_open_exceptions();
        write_totals("Spans", findings_.spans);
        write_longest_exception();
        if (!findings_.slowest.empty()) heading("Slowest");
        for (const analysis::Explanation& explanation : findings_.slowest) {
            write_explanation(explanation);
        }
        write_processes();
        write_threads();
        write_waits();
        write_wake_ups();
        write_totals("System calls", findings_.system_calls);
        write_files();
        for (const Findings::Profile& profile : findings_.profiles) {
            // Without call chains, most tracepoints fire in one function, which their name gives away.
            if (!profile.is_tracepoint || profile.functions.size() > 1) write_profile(profile);
        }
        write_watchpoints();
        write_last_lines();
        if (!findings_.advice.empty()) heading("Not in the trace");
        for (const std::string& advice : findings_.advice) {
            text_ += "  " + advice + "\n";
        }
        return std::move(text_);
    }

private:
    static Time elapsed(Time from, Time to) {
        return static_cast<Time>(static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from));
    }

    std::string duration(Time time) const { return format_length(time, findings_.unit); }
    /// For a table, which would be too wide with the name of a count in each cell.
    std::string cell(Time time) const {
        return findings_.unit == timeline::TimeUnit::nanoseconds ? duration(time) : format_count(time);
    }
    std::string duration_or_dash(Time time) const { return time == 0 ? "-" : cell(time); }

    void heading(const std::string& title) { text_ += "\n" + paint_("\x1b[1m", title) + "\n"; }

    /// The first row has the titles. The first column is text, as is the last if `ends_in_text`.
    void table(const std::vector<Cells>& rows, std::size_t count, bool ends_in_text) {
        constexpr std::size_t widest = 48;
        std::vector<std::size_t> widths(rows[0].size());
        for (const Cells& row : rows) {
            for (std::size_t column = 0; column < row.size(); ++column) {
                widths[column] = std::min(std::max(widths[column], shown_width(row[column])), widest);
            }
        }
        for (const Cells& row : rows) {
            std::string line;
            for (std::size_t column = 0; column < row.size(); ++column) {
                const std::string padding(widths[column] - std::min(widths[column], shown_width(row[column])),
                                          ' ');
                const bool is_text = column == 0 || (ends_in_text && column + 1 == row.size());
                line.append("  ")
                    .append(is_text ? row[column] : padding)
                    .append(is_text ? padding : row[column]);
            }
            line.resize(line.find_last_not_of(' ') + 1);
            text_ += (&row == rows.data() ? paint_(Paint::dim, line) : line) + "\n";
        }
        if (count > rows_) text_ += "  and " + format_count(count - rows_) + " more; see --top\n";
    }

    template <typename Item>
    std::span<const Item> shown(const std::vector<Item>& items) const {
        return std::span(items).first(std::min(items.size(), rows_));
    }

    std::string thread_title(std::uint32_t index) const {
        const analysis::Thread& thread = findings_.thread(index);
        if (thread.tid == timeline::no_id) return "an unknown thread";
        return terminal_text(std::string(thread.name_text().empty() ? "thread" : thread.name_text()) + " " +
                             std::to_string(thread.tid) +
                             (findings_.names_hosts ? " of " + thread.pid_namespace().label : ""));
    }

    /// As `--from` takes it.
    std::string moment(Time time) const {
        const Time since = std::max<Time>(elapsed(findings_.origin, time), 0);
        if (findings_.unit != timeline::TimeUnit::nanoseconds)
            return std::to_string(since).append(name_of(findings_.unit));
        return std::to_string(since / 1'000'000'000) + "." +
               std::to_string(since / 1000 % 1'000'000 + 1'000'000).substr(1) + "s";
    }

    void write_losses() {
        const analysis::Statistics& statistics = findings_.statistics;
        Cells problems;
        if (statistics.lost.events != 0 || statistics.lost.uncounted_gaps != 0) {
            problems.push_back("Events lost while recording: " + statistics.lost.text() +
                               ". What was open at a loss is left out" +
                               (statistics.lost.events != 0 && findings_.is_from_linux
                                    ? "; a larger --buffer-size loses less."
                                    : "."));
        }
        if (const std::uint64_t count = findings_.summary.throttles)
            problems.push_back("The kernel throttled its sampling " + counted(count, "time") +
                               ", so samples are missing.");
        if (findings_.is_trimmed)
            problems.emplace_back("The start was trimmed, so this is only the latest part.");
        if (findings_.was_switched_off)
            problems.emplace_back("Some events were switched off or on while recording.");
        if (statistics.instruction_trace_gaps != 0) {
            problems.push_back("Instruction trace has " + counted(statistics.instruction_trace_gaps, "gap") +
                               ".");
        }
        if (findings_.damaged) problems.emplace_back("The trace is damaged, so some events are missing.");
        for (const std::string& warning : findings_.warnings) {
            problems.push_back("Warning: " + terminal_text(warning));
        }
        if (problems.empty()) text_ += "Nothing was lost.\n";
        if (const SpanTotals* waits = findings_.recorder_waits) {
            problems.push_back("Threads waited for braid's recorder " + counted(waits->sums.count, "time") +
                               ", " + duration(static_cast<Time>(waits->sums.total)) +
                               " in all, which is in no span's self time. With --drop they never wait.");
        }
        if (const SpanTotals* holds = findings_.recorder_holds) {
            problems.push_back("braid held the program " + counted(holds->sums.count, "time") + ", " +
                               format_duration(static_cast<Time>(holds->sums.total)) +
                               " in all, to save its instruction trace. With --drop it never does.");
        }

        for (const std::string& problem : problems) {
            text_ += paint_("\x1b[33m", problem) + "\n";
        }
    }

    void add_percentiles(Cells& row, const Distribution& durations, const Axis& axis) const {
        for (const Time time : {durations.percentile(50), durations.percentile(99), durations.max()}) {
            row.push_back(durations.count() == 0 ? "-" : cell(time));
        }
        row.push_back(axis.draw(durations));
    }

    void write_totals(const std::string& title, const std::vector<const SpanTotals*>& all) {
        if (all.empty()) return;
        heading(title);
        const bool are_calls = all[0]->kind == Span::Kind::system_call;
        Labels labels;
        for (const SpanTotals* totals : all) {
            labels.include(*totals->name);
        }
        Axis axis;
        for (const SpanTotals* totals : shown(all)) {
            axis.include(totals->durations);
        }
        std::vector<Cells> rows = {{"name", "count", "total", are_calls ? "errors" : "self", "p50", "p99",
                                    "max", axis.title(findings_.unit)}};
        for (const SpanTotals* totals : shown(all)) {
            Cells& row =
                rows.emplace_back(Cells{labels.of(*totals->name), format_count(totals->durations.count()),
                                        duration_or_dash(static_cast<Time>(totals->sums.total)),
                                        are_calls ? format_count(totals->errors)
                                        : totals->kind == Span::Kind::async
                                            ? "-"
                                            : duration_or_dash(static_cast<Time>(totals->sums.self))});
            add_percentiles(row, totals->durations, axis);
            if (totals->sums.unfinished != 0)
                row.back() += " (and " + format_count(totals->sums.unfinished) + " unfinished)";
        }
        table(rows, all.size(), true);
    }

    static std::string file_title(const auto& file) {
        return terminal_text(file.path + (file.address.empty() ? "" : " " + file.address));
    }

    void write_files() {
        const std::vector<const analysis::FileTotals*> all = findings_.statistics.files.ranked();
        if (all.empty()) return;
        heading("Files");
        const auto size = [](std::uint64_t bytes) { return bytes == 0 ? "-" : format_size(bytes); };
        std::vector<Cells> rows = {{"", "total", "calls", "errors", "read", "written", "file"}};
        for (const analysis::FileTotals* file : shown(all)) {
            rows.push_back({"", cell(file->total), format_count(file->calls), format_count(file->errors),
                            size(file->read), size(file->written), file_title(*file)});
        }
        table(rows, all.size(), true);
    }

    static std::string span_title(const analysis::SeenSpan& seen) {
        return terminal_text(seen.span.name->text + (seen.mark.empty() ? "" : " (\"" + seen.mark + "\")"));
    }

    /// `parse > value (998 deep) > number`: each name once, and only the two ends of a long chain.
    static std::string chain_title(const std::vector<analysis::SeenSpan>& inside) {
        constexpr std::size_t shown_at_each_end = 3;
        if (inside.empty()) return "";
        std::vector<const analysis::Name*> order;
        std::map<const analysis::Name*, std::uint64_t> counts;
        for (const analysis::SeenSpan& seen : inside) {
            if (++counts[seen.span.name] == 1 && seen.span.name != inside.back().span.name)
                order.push_back(seen.span.name);
        }
        order.push_back(inside.back().span.name);
        std::string chain;
        for (std::size_t index = 0; index < order.size(); ++index) {
            const bool is_last = index + 1 == order.size();
            if (index >= shown_at_each_end && index + shown_at_each_end < order.size()) {
                if (index == shown_at_each_end) chain += "… > ";
                continue;
            }
            chain += is_last ? span_title(inside.back()) : terminal_text(order[index]->text);
            if (const std::uint64_t count = counts[order[index]]; count > 1)
                chain += " (" + format_count(count) + " deep)";
            if (!is_last) chain += " > ";
        }
        return chain;
    }

    static std::string state_title(const analysis::StateInterval& interval) {
        return state_names[static_cast<std::size_t>(interval.state)] +
               (interval.system_call ? " in " + terminal_text(interval.system_call->text) : "");
    }

    std::string cause_title(const analysis::Cause& cause, const analysis::StateInterval& wait) const {
        using enum analysis::Cause::Evidence;
        std::string title = thread_title(cause.thread);
        if (cause.evidence == coincides) {
            title = "probably " + title + ", whose " + span_title(*cause.span) + " ended " +
                    duration(wait.end - cause.span->span.end) + " before the wait did";
        } else {
            title += cause.evidence == woke_it ? " woke it" : " had the CPU";
            if (cause.span) title += ", and spent the wait in " + span_title(*cause.span);
        }
        if (!cause.state || cause.evidence == had_the_cpu) return title;
        return title + ";\n            that thread was " + state_title(*cause.state) +
               (cause.path.empty() ? "" : " of " + terminal_text(cause.path));
    }

    void write_explanation(const analysis::Explanation& explanation) {
        const auto line = [&](const char* label, const std::string& content) {
            if (!content.empty()) text_ += "    " + paint_(Paint::dim, label) + "  " + content + "\n";
        };
        const auto extend = [](std::string& list, const char* separator, const std::string& item) {
            list.append(list.empty() ? "" : separator).append(item);
        };
        const Span& span = explanation.instance.span;
        text_ += "  " + paint_("\x1b[36m", terminal_text(span.name->text)) +
                 (span.kind == Span::Kind::function ? "" : explanation.fields) + " took " +
                 duration(span.duration()) + " (median " + duration(explanation.instance.median) + ") from " +
                 moment(span.begin) + (span.kind == Span::Kind::async ? ", and ended on " : ", on ") +
                 thread_title(explanation.instance.thread) + "\n";

        if (explanation.entry_stack != 0)
            line("stack ", describe_wait(findings_.names, explanation.entry_stack));
        std::string times;
        Time unknown = span.duration();
        for (std::size_t state = 0; state < explanation.states.size(); ++state) {
            const Time time = explanation.states[state];
            unknown -= time;
            if (time != 0) extend(times, ", ", duration(time) + " " + state_names[state]);
        }
        if (unknown != 0 && !times.empty()) extend(times, ", ", duration(unknown) + " unknown");
        line("time  ", times);
        if (explanation.waited_for_recorder != 0)
            line("braid ", duration(explanation.waited_for_recorder) +
                               " of it was a wait for the recorder, and not the program's doing");
        std::string calls;
        for (const auto& [name, time] : explanation.asleep_in) {
            extend(calls, ", ", duration(time) + " in " + terminal_text(name));
        }
        line("asleep", calls);
        std::string files;
        for (const analysis::FileTime& file : explanation.files) {
            extend(files, ", ",
                   duration(file.total) + " in " + (file.calls > 1 ? format_count(file.calls) + " × " : "") +
                       terminal_text(file.call) + " of " + file_title(file));
        }
        line("files ", files);
        if (explanation.stack != 0)
            line("waited",
                 duration(explanation.in_stack) + " in " + describe_wait(findings_.names, explanation.stack));
        std::string chain = chain_title(explanation.inside);
        if (const auto& repeated = explanation.repeated) {
            extend(chain, " > ",
                   format_count(repeated->count) + " × " + terminal_text(repeated->name->text) + " (" +
                       duration(repeated->self) + ")");
        }
        line("mostly", chain.empty() ? "" : "in " + chain);
        if (explanation.cause) line("cause ", cause_title(*explanation.cause, *explanation.longest_wait));
    }

    void write_processes() {
        const ProcessTable processes = tabulate_processes(findings_, rows_);
        if (processes.rows.empty()) return;
        heading("Processes");
        table(processes.rows, 0, true);
        if (processes.left_out != 0) text_ += "  See --top for more rows, and --json for all.\n";
        for (const std::string& hold_up : processes.hold_ups) {
            text_ += "  " + paint_("\x1b[33m", hold_up) + "\n";
        }
    }

    void write_threads() {
        if (findings_.threads.empty()) return;
        heading("Threads");
        std::vector<Cells> rows = {{"thread", "running", "runnable", "blocked", "off CPU"}};
        for (const analysis::ThreadTotals* totals : shown(findings_.threads)) {
            Cells& row = rows.emplace_back(1, thread_title(totals->thread->index));
            std::ranges::transform(totals->states, std::back_inserter(row),
                                   [this](Time time) { return duration_or_dash(time); });
        }
        table(rows, findings_.threads.size(), false);
    }

    void write_waits() {
        const auto waits = rank_waits(findings_);
        if (waits.empty()) return;
        heading("Waits");
        std::vector<Cells> rows = {{"", "total", "count", "max", "stack"}};
        for (const auto& [stack, totals] : shown(waits)) {
            rows.push_back({"", cell(totals.total), format_count(totals.count), cell(totals.longest), stack});
        }
        table(rows, waits.size(), true);
    }

    void write_wake_ups() {
        const analysis::ThreadTotals* slowest = findings_.slowest_to_wake;
        if (!slowest) return;
        heading("Wake-up latency");
        const Distribution& latency = findings_.statistics.wake_up_latency;
        Axis axis;
        axis.include(latency);
        std::vector<Cells> rows = {{"", "count", "total", "p50", "p99", "max", axis.title(findings_.unit)},
                                   {"all threads", format_count(latency.count()),
                                    duration(findings_.statistics.total_wake_up_latency)}};
        add_percentiles(rows[1], latency, axis);
        table(rows, 0, true);
        text_ += "  The longest was that of " + thread_title(slowest->thread->index) + ", from " +
                 moment(slowest->longest_wake_up_at) + ".\n";
    }

    void write_open_exceptions() {
        for (const OpenExceptions::Core& core : findings_.open_exceptions.cores()) {
            std::string line = "At the end, " + core.name + " " + std::to_string(core.tid) + " is in ";
            for (const OpenExceptions::Exception& exception : std::views::reverse(core.open)) {
                line.append(exception.name).append(" from ").append(moment(exception.begin));
                line += &exception == core.open.data() ? "." : ", inside ";
            }
            text_ += terminal_text(line) + "\n";
        }
    }

    void write_longest_exception() {
        const std::optional<analysis::Instance>& longest = findings_.firmware.longest_exception;
        if (!longest) return;
        text_ += "  The longest interrupt was " + terminal_text(longest->span.name->text) + ": " +
                 duration(longest->span.duration()) + " from " + moment(longest->span.begin) + ", on " +
                 thread_title(longest->thread) + ".\n";
    }

    void write_watchpoints() {
        const std::vector<FirmwareFindings::Watchpoint>& all = findings_.firmware.watchpoints;
        if (all.empty()) return;
        heading("Watchpoints");
        std::vector<Cells> rows = {{"name", "accesses", "min", "max", "last", "source"}};
        for (const FirmwareFindings::Watchpoint& each : shown(all)) {
            rows.push_back({std::string(each.name), format_count(each.count), format_count(each.min),
                            format_count(each.max), format_count(each.last), thread_title(each.thread)});
        }
        table(rows, all.size(), true);
    }

    void write_last_lines() {
        const FirmwareFindings& firmware = findings_.firmware;
        if (firmware.last_lines.empty()) return;
        heading("The last of " + counted(firmware.line_count, "line") + " of text");
        std::vector<Cells> rows = {{"source", "port", "at", "text"}};
        for (const FirmwareFindings::Line& line : firmware.last_lines) {
            rows.push_back({thread_title(line.thread), std::to_string(line.port),
                            line.time == timeline::no_time ? "-" : moment(line.time),
                            terminal_text(line.text)});
        }
        table(rows, 0, true);
    }

    void write_profile(const Findings::Profile& profile) {
        const analysis::CallTree& all = *profile.tree;
        Labels labels;
        for (const analysis::Name* function : profile.functions) {
            labels.include(*function);
        }

        const bool is_decoded = profile.event.empty();
        heading("Hottest functions, by " +
                (is_decoded ? counted(all.weight(), "traced instruction")
                            : counted(all.count(), "sample") + " of " + terminal_text(profile.event)));
        std::vector<Cells> rows = {{"", "self", "total", is_decoded ? "calls" : "samples", "function"}};
        for (const analysis::Name* function : shown(profile.functions)) {
            const analysis::CallTree::Totals& totals = profile.of(*function);
            rows.push_back({"", percentage(totals.self, all.weight()), percentage(totals.total, all.weight()),
                            format_count(totals.count), labels.of(*function)});
        }
        table(rows, profile.functions.size(), true);
        if (const std::uint64_t cut = count_cut_stacks(profile)) {
            text_ +=
                "  " + format_count(cut) + " of " + counted(all.count(), "stack") +
                (cut == 1 ? " is" : " are") +
                " cut and marked [truncated], so outer callers have too little total.\n"
                "  A stack is cut where it is deeper than was recorded, or its code cannot be unwound.\n";
        }
    }

    const Findings& findings_;
    std::size_t rows_;
    Paint paint_;
    std::string text_;
};

}  // namespace

std::string report_as_text(const Findings& findings, const ReportOptions& options) {
    return TextReport(findings, options).write();
}

}  // namespace braid::output
