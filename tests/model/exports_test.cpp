#include <fmt/format.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "base/error.hpp"
#include "readers.hpp"
#include "writer.hpp"

namespace braid::test::model {
namespace {

using nlohmann::json;

std::string tool_output(const Command& command, std::string_view input = {}) {
    Outcome outcome = run(command, input);
    if (outcome.status != 0) throw Error(command.at(0) + ": " + outcome.errors.substr(0, 2000));
    return std::move(outcome.output);
}

Facts folded_facts(const std::string& output) {
    Facts facts;
    for (const std::string& line : split_lines(output)) {
        const std::size_t space = line.rfind(' ');
        facts.insert(stack_fact(unqualified(line.substr(0, space)), std::stoll(line.substr(space))));
    }
    return facts;
}

TEST(Model, FoldedHasTrueStacks) {
    for_each_history(32, [](Round& round) {
        const Command folded = {"export", "--to", "folded", "-o", "-"};
        round.expect("spans", span_stacks(round.history, true),
                     folded_facts(round.braid(folded + Command{"--stacks", "spans"})));
        for (int event = 0; event < std::ssize(sampled_events); ++event) {
            round.expect(sampled_events.at(event), sample_stacks(round.history, event, true),
                         folded_facts(round.braid(folded + Command{"-e", sampled_events.at(event)})));
        }
    });
}

/// Reads tracks as a viewer does: an end closes the latest beginning on its track.
class Slices {
public:
    /// A thread's own track has its name, and its other tracks are `NAME TID WHAT`.
    void name(const std::string& track, const std::string& title) { titles_[track] = title; }
    void begin(const std::string& track, const std::string& name, Moment time) {
        open_[track].emplace_back(name, time);
    }

    void end(const std::string& track, Moment time, bool is_unfinished) {
        if (open_[track].empty()) throw Error(fmt::format("the end at {} has no beginning", time));
        const auto [name, begin] = open_[track].back();
        open_[track].pop_back();
        const std::string& title = titles_[track];
        if (title.ends_with(" state")) {
            states_[{title.substr(0, title.find(' ')), name == "off CPU" ? "off_cpu" : name}] += time - begin;
        } else if (!title.starts_with("CPU ")) {
            spans_.insert(fmt::format("{} {} {} {}", title == name ? "" : title, name, begin,
                                      is_unfinished ? "unfinished" : std::to_string(time)));
        }
    }

    void instant(const std::string& track, const std::string& name, Moment time) {
        const std::string& title = titles_[track];
        if (title.ends_with(" samples"))
            samples_.insert(fmt::format("{} {} {}", title.substr(0, title.find(' ')), name, time));
    }

    void compare(Round& round, bool only_picked) {
        for (const auto& [track, open] : open_) {
            if (!open.empty()) spans_.insert("a slice never ends on " + titles_[track]);
        }
        round.expect(only_picked ? "spans, with --where" : "spans",
                     interval_facts(round.history, only_picked), spans_);
        if (only_picked) return;
        round.expect("states", state_facts(round.history.states), state_facts(states_));
        Facts samples;
        for (const Record& record : readable_records(round.history)) {
            if (record.kind == Record::Kind::sample)
                samples.insert(fmt::format("{} {} {}", round.history.lives[record.life].name,
                                           record.stack.front().name(), record.time));
        }
        round.expect("samples", samples, samples_);
    }

private:
    std::map<std::string, std::string> titles_;
    std::map<std::string, std::vector<std::pair<std::string, Moment>>> open_;
    std::map<std::pair<std::string, std::string>, Moment> states_;
    Facts spans_;
    Facts samples_;
};

Slices read_chrome(const std::string& output) {
    const json trace = json::parse(output);
    const Moment start = std::stoll(trace["otherData"]["start_ns"].get<std::string>()) - epoch;
    Slices slices;
    for (const json& event : trace["traceEvents"]) {
        const std::string track =
            fmt::format("{} {} {}", event.value("pid", 0), event.value("tid", 0), event.value("id", 0));
        const std::string phase = event["ph"];
        const std::string name = event["name"];
        const Moment time = start + std::llround(1000 * event.value("ts", 0.0));
        if (name == "thread_name") slices.name(track, event["args"]["name"]);
        if (phase == "B" || phase == "b") slices.begin(track, name, time);
        if (phase == "E" || phase == "e")
            slices.end(track, time, event.contains("args") && event["args"].contains("unfinished"));
        if (phase == "i") slices.instant(track, name, time);
    }
    return slices;
}

Slices read_perfetto(const std::string& output) {
    Slices slices;
    std::map<std::string, std::string> names;
    // The values of one packet, by the message that holds them and their key.
    std::map<std::string, std::string> packet;
    std::vector<std::string> messages;
    for (std::string line : split_lines(tool_output(
             {"protoc", "--decode=Trace", "-I", source_path("tests/report"), "perfetto.proto"}, output))) {
        line.erase(0, line.find_first_not_of(' '));
        if (line.ends_with('{')) {
            messages.push_back(line.substr(0, line.find(' ')));
            continue;
        }
        if (line != "}") {
            const std::size_t colon = line.find(':');
            const std::size_t quotes = line.ends_with('"') ? 1 : 0;
            const std::string value = line.substr(colon + 2 + quotes, line.size() - colon - 2 - 2 * quotes);
            packet[value == "unfinished" ? value : messages.back() + "." + line.substr(0, colon)] = value;
            continue;
        }
        messages.pop_back();
        if (!messages.empty()) continue;
        if (packet.contains("event_names.iid")) names[packet["event_names.iid"]] = packet["event_names.name"];
        if (packet.contains("track_descriptor.uuid")) {
            slices.name(packet["track_descriptor.uuid"],
                        packet[packet.contains("thread.thread_name") ? "thread.thread_name"
                                                                     : "track_descriptor.name"]);
        }
        if (const std::string type = packet["track_event.type"]; !type.empty()) {
            const std::string& track = packet["track_event.track_uuid"];
            const std::string name = packet["track_event.name"] + names[packet["track_event.name_iid"]];
            const Moment time = std::stoll(packet["packet.timestamp"]) - epoch;
            if (type == "TYPE_SLICE_BEGIN") slices.begin(track, name, time);
            if (type == "TYPE_SLICE_END") slices.end(track, time, packet.contains("unfinished"));
            if (type == "TYPE_INSTANT") slices.instant(track, name, time);
        }
        packet.clear();
    }
    return slices;
}

TEST(Model, ChromeHasTrueSlices) {
    for_each_history(24, [](Round& round) {
        const Command chrome = {"export", "--to", "chrome", "-o", "-"};
        read_chrome(round.braid(chrome)).compare(round, false);
        read_chrome(round.braid(chrome + Command{"--where", "pick == 1"})).compare(round, true);
    });
}

TEST(Model, PerfettoHasTrueSlices) {
    for_each_history(24, [](Round& round) {
        read_perfetto(round.braid({"export", "--to", "perfetto", "-o", "-"})).compare(round, false);
    });
}

TEST(Model, CtfReadsBackWithTrueFigures) {
    for_each_history(32, [](Round& round) {
        const std::string exported = round.folder + "/exported";
        round.braid({"export", "--to", "ctf", "-o", exported});
        tool_output({"babeltrace2", "-o", "dummy", exported});
        expect_report(round, braid_output({"report", "--json", exported}));
    });
}

TEST(Model, ParquetHasEachEventWithItsThread) {
#ifdef BRAID_DUCKDB
    if (access(BRAID_DUCKDB, X_OK) != 0) GTEST_SKIP() << "there is no DuckDB; run tools/fetch-arrow";
    for_each_history(4, [](Round& round) {
        Facts expected;
        for (const Record& record : readable_records(round.history)) {
            const bool is_sample = record.kind == Record::Kind::sample;
            if (!is_sample && record.kind > Record::Kind::tick) continue;
            const Life& life = round.history.lives[record.life];
            expected.insert(fmt::format(
                "{} {} {} {} {}{}", epoch + record.time,
                is_sample ? sampled_events.at(record.subject) : event_name(round.history, record), life.pid,
                life.tid, life.name,
                is_sample ? fmt::format(" {} {}", record.period, record.stack.front().name()) : ""));
        }
        const std::string dataset = round.folder + "/dataset";
        round.braid({"export", "--to", "parquet", "-o", dataset});
        const std::vector<std::string> rows = split_lines(tool_output(
            {BRAID_DUCKDB, "-list", "-noheader", "-c",
             "select concat_ws(' ', time, event, pid, tid, thread, period, symbol) from read_parquet('" +
                 dataset +
                 "/*/*/*.parquet', hive_partitioning = true, union_by_name = true) where event not like "
                 "'braid:%'"}));
        round.expect("rows", expected, {rows.begin(), rows.end()});
    });
#else
    GTEST_SKIP() << "this build has no Arrow; run ./dev parquet";
#endif
}

}  // namespace
}  // namespace braid::test::model
