#include <gtest/gtest.h>

#include "base/folder.hpp"
#include "script.hpp"
#include "support/ctf_sample.hpp"

namespace braid::test {
namespace {

std::string small_timeline(Script& script) {
    script.add(1000, {101, 0}, "braid:thread", {{"name", "<b>\xff"}});
    script.add(1000, {101, 0}, "braid:switch", {{"direction", "in"}});
    script.span(2000, 5500, 101, "outer", {{"n", 1}});
    script.span(3000, 4000, 101, "inner", {{"n", -2}, {"item", "t\"ea"}});
    script.add(2100, {101}, "span:job:begin", {{"id", 1}});
    script.add(2200, {101}, "span:job:begin", {{"id", 2}});
    script.add(2300, {102}, "span:job:end", {{"id", 1}});
    script.add(3100, {101}, "counter:stock", {{"value", 9}});
    script.add(3200, {101}, "mark:try %d", {{"arg1", 3}});
    script.add(6000, {101, 0}, "braid:switch", {{"direction", "out"}});
    script.add(7000, {101}, "braid:lost", {{"count", 4}});
    return script.write();
}

/// Nested lines of protoc's text form, as JSON in which every value is an array of texts or objects.
Json parse_message(const std::vector<std::string>& lines, std::size_t& next) {
    Json message = Json::object();
    while (next < lines.size()) {
        const std::string line = lines[next].substr(lines[next].find_first_not_of(' '));
        ++next;
        if (line == "}") break;
        const std::string key = line.substr(0, line.find_first_of(" :"));
        EXPECT_FALSE(std::isdigit(key[0])) << "a field that the schema lacks: " << line;
        message[key].push_back(line.ends_with('{') ? parse_message(lines, next)
                                                   : Json(line.substr(key.size() + 2)));
    }
    return message;
}

/// By track, its events as `TIME TYPE NAME ARGUMENTS`. Checks what Perfetto requires of a trace on the way.
std::map<std::string, std::string> decode_perfetto(const Command& arguments) {
    const std::string bytes =
        output_of(braid_command(Command{"export", "--to", "perfetto", "-o", "-"} + arguments));
    const Outcome decoded =
        run({"protoc", "--decode=Trace", "-I", source_path("tests/report"), "perfetto.proto"}, bytes);
    EXPECT_EQ(decoded.status, 0) << decoded.errors;
    std::size_t next = 0;
    Json trace = parse_message(split_lines(decoded.output), next);
    const auto one = [](const Json& message, const char* key) -> std::string {
        return message.contains(key) ? message[key][0].get<std::string>() : "";
    };
    EXPECT_EQ(one(trace["packet"][0], "sequence_flags"), "1");
    std::map<std::string, std::string> titles;
    std::map<std::string, std::string> names;
    std::map<std::string, std::string> tracks;
    std::map<std::string, std::pair<std::uint64_t, int>> time_and_depth;
    for (Json& packet : trace["packet"]) {
        EXPECT_EQ(one(packet, "trusted_packet_sequence_id"), "1");
        for (Json& track : packet["track_descriptor"]) {
            std::string title =
                track.contains("parent_uuid") ? titles.at(one(track, "parent_uuid")) + "/" : "";
            title += track.contains("thread") ? one(track["thread"][0], "tid")
                     : track.contains("process")
                         ? one(track["process"][0], "pid")
                         : one(track, "name") + (track.contains("counter") ? "#" : "");
            EXPECT_TRUE(titles.emplace(one(track, "uuid"), title).second);
        }
        for (Json& data : packet["interned_data"]) {
            names[one(data["event_names"][0], "iid")] = one(data["event_names"][0], "name");
        }
        for (Json& event : packet["track_event"]) {
            const std::string type = one(event, "type").substr(one(event, "type").rfind('_') + 1);
            auto& [time, depth] = time_and_depth[one(event, "track_uuid")];
            EXPECT_LE(time, std::stoull(one(packet, "timestamp")));
            time = std::stoull(one(packet, "timestamp"));
            EXPECT_GE(depth += (type == "BEGIN") - (type == "END"), 0);
            std::string& text = tracks[titles.at(one(event, "track_uuid"))];
            text += std::to_string(time) + " " + type + one(event, "name") +
                    one(event, "double_counter_value") +
                    (event.contains("name_iid") ? names.at(one(event, "name_iid")) : "");
            for (Json& argument : event["debug_annotations"]) {
                text += " " + one(argument, "name") + "=" + one(argument, "int_value") +
                        one(argument, "uint_value") + one(argument, "string_value") +
                        one(argument, "bool_value");
                for (Json& element : argument["array_values"]) {
                    text += one(element, "uint_value") + ",";
                }
            }
            text += "; ";
        }
    }
    for (const auto& [track, state] : time_and_depth) {
        EXPECT_EQ(state.second, 0) << titles[track];
    }
    return tracks;
}

TEST(Export, ProtocDecodesPerfetto) {
    Script script;
    const std::string trace = small_timeline(script);
    auto tracks = decode_perfetto({trace});
    EXPECT_EQ(tracks["100/101"], R"(2000 BEGIN"outer" "n"=1; 3000 BEGIN"inner" "n"=-2 "item"="t\"ea"; )"
                                 R"(3200 INSTANT"try 3" "message"="try 3" "arg1"=3; 4000 END; 5500 END; )"
                                 R"(7000 INSTANT"braid:lost" "count"=4; )");
    EXPECT_EQ(tracks[R"(100/"job")"], R"(2100 BEGIN"job" "id"=1; 2200 BEGIN"job" "id"=2; 2300 END "id"=1; )"
                                      R"(7000 END "unfinished"=true; )");
    EXPECT_EQ(tracks[R"(100/"stock"#)"], "3100 COUNTER9; ");
    EXPECT_EQ(tracks[R"("CPUs"/"CPU 0")"], R"(1000 BEGIN"<b>\357\277\275 101"; 6000 END; )");
    EXPECT_EQ(tracks[R"(100/101/"<b>\357\277\275 101 state")"],
              R"(1000 BEGIN"running" "cpu"=0; 6000 END; 6000 BEGIN"off CPU"; 7000 END; )");

    // A span whose beginning is chosen keeps its end, which has no such field.
    tracks = decode_perfetto({trace, "--where", "n == 1"});
    EXPECT_EQ(tracks.size(), 1);
    EXPECT_TRUE(tracks["100/101"].starts_with(R"(2000 BEGIN"outer" "n"=1; 5500 END; )"));

    Script other("elsewhere");
    tracks = decode_perfetto({trace, small_timeline(other)});
    EXPECT_EQ(tracks["10000100/10000101"], tracks["100/101"]);
}

TEST(Export, PerfettoOfARealKernelTraceIsWellFormed) {
    SKIP_WITHOUT_CORPUS();
    auto tracks = decode_perfetto({corpus_path("ctf1/lttng-tracefile-rotation"), "--until", "300ms"});
    EXPECT_NE(tracks[R"("CPUs"/"CPU 2")"].find("lttng-consumerd 31407"), std::string::npos);
}

TEST(Export, ChromeIsJsonWithMicroseconds) {
    Script script;
    const Json trace = Json::parse(
        output_of(braid_command({"export", small_timeline(script), "--to", "Chrome", "-o", "-"})));
    EXPECT_EQ(trace["otherData"]["start_ns"].dump(), R"("1000")");
    const std::string events = trace["traceEvents"].dump();
    for (const char* expected : {
             R"({"ph":"M","name":"thread_name","pid":100,"tid":101,"args":{"name":"<b>�"}})",
             R"({"ph":"B","name":"inner","pid":100,"tid":101,"ts":2.0,"args":{"n":-2,"item":"t\"ea"}})",
             R"({"ph":"E","name":"outer","pid":100,"tid":101,"ts":4.5})",
             R"({"ph":"C","name":"stock","pid":100,"ts":2.1,"args":{"value":9}})",
             R"({"ph":"e","name":"job","pid":100,"tid":0,"cat":"span","id":3,"ts":1.3,"args":{"id":1}})",
             R"({"ph":"i","name":"braid:lost","pid":100,"tid":101,"ts":6.0,"args":{"count":4}})",
         }) {
        EXPECT_NE(events.find(expected), std::string::npos) << expected << " in " << events;
    }
}

TEST(Export, AContextAndAFieldOfOneNameBothSurvive) {
    const TemporaryFolder folder;
    CtfSample sample;
    sample.metadata +=
        "event { id = 0; name = wake; context := struct { u8 prio; }; fields := struct { u8 prio; }; };";
    const std::string trace =
        sample.write(folder / "trace", {sample.packet(1, sample.event(0, 1, "\x07\x09"))});
    const auto shown = [&](const Command& arguments) {
        return output_of(braid_command(arguments + Command{trace}));
    };
    EXPECT_EQ(decode_perfetto({trace})["100/101"], R"(1 INSTANT"wake" "prio"=9 "context.prio"=7; )");
    EXPECT_NE(shown({"export", "--to", "chrome", "-o", "-"}).find(R"("args":{"prio":9,"context.prio":7})"),
              std::string::npos);
    EXPECT_EQ(split_lines(shown({"print", "--format", "csv"})).at(1),
              R"(1,wake,100,101,,"{""prio"":9,""context.prio"":7}")");
    EXPECT_EQ(shown({"print", "--format", "csv", "-e", "wake"}),
              "time,name,pid,tid,cpu,prio,context.prio,fields\n1,wake,100,101,,9,7,\n");
}

/// The lines of `print`, without what a CTF export adds or cannot hold.
std::multiset<std::string> comparable_lines(const Command& arguments) {
    std::multiset<std::string> lines;
    for (std::string line :
         split_lines(output_of(braid_command(Command{"print", "--format", "jsonl"} + arguments)))) {
        const auto remove = [&](const std::string& start, char until) {
            for (std::size_t place = 0; (place = line.find(start)) != std::string::npos;) {
                line.erase(place, line.find(until, place + start.size()) + 1 - place);
            }
        };
        remove(R"("procname":")", '"');
        remove(R"("context":)", '{');
        for (const char* nothing : {":null", R"(:"[unknown]")"}) {
            for (std::size_t place = 0; (place = line.find(nothing)) != std::string::npos;) {
                const std::size_t start = line.rfind('"', place - 2);
                line.erase(start, place + std::strlen(nothing) - start);
            }
        }
        std::erase_if(line, [](char letter) { return letter == '{' || letter == '}'; });
        line.erase(std::unique(line.begin(), line.end(),
                               [](char left, char right) { return left == ',' && right == ','; }),
                   line.end());
        lines.insert(line.substr(0, line.find_last_not_of(',') + 1));
    }
    return lines;
}

/// babeltrace2 decodes the export and writes it anew, in its own layout. Both must print as the original
/// does.
void expect_ctf_keeps(const Command& arguments) {
    SCOPED_TRACE(arguments[0]);
    const TemporaryFolder folder;
    output_of(braid_command(Command{"export", "--to", "ctf", "-o", folder / "ours"} + arguments));
    output_of({"babeltrace2", folder / "ours", "-o", "ctf", "-w", folder / "theirs"});
    const auto original = comparable_lines(arguments);
    ASSERT_FALSE(original.empty());
    for (const char* copy : {"ours", "theirs"}) {
        EXPECT_NE(output_of(braid_command({"info", "--json", folder / copy})).find(R"("damaged":false)"),
                  std::string::npos);
        const auto lines = comparable_lines({folder / copy});
        const auto [left, right] = std::ranges::mismatch(original, lines);
        EXPECT_EQ(left == original.end() ? "" : left->substr(0, 900),
                  right == lines.end() ? "" : right->substr(0, 900))
            << copy;
    }
}

/// One event of each kind of field, twice; the second steps back in time.
std::string trace_of_every_type(const std::string& folder, const std::string& host) {
    CtfSample sample("hostname = \"" + host + "\";");
    sample.declare("all/kinds",
                   R"(u64 big; i32 _event; f32 half; string text; enum : u8 { tea = 1, other = 2 ... 9 } kind;
        u8 size; u16 list[size]; struct { u8 x; string y; } box;
        struct { enum : u8 { a, b } tag; variant <tag> { u8 a; string b; } is; } mixed[1];)");
    sample.declare("other", "u8 list;");
    const std::string first =
        from_hex("ffffffffffffffff feffffff 0000003f 3d6100 01 02 01000200 07 7900 00 05");
    const std::string second = from_hex("0100000000000000 05000000 0000c03f 00 03 00 08 00 01 7a00");
    return sample.write(folder,
                        {sample.packet(10, sample.event(0, 20, first) + sample.event(0, 15, second))});
}

TEST(Export, BabeltraceReadsCtfWithEqualValues) {
    Script script;
    const std::string trace = small_timeline(script);
    Script other;
    other.add(2500, {7}, "odd \\\"name", {{"struct", 1}, {"9", "x"}});
    for (std::int64_t time = 2501; time < 2600; ++time) {
        other.add(time, {7}, "note", {{"text", time % 7 == 0 ? "" : "full"}});
    }
    other.add(2600, {}, "braid:lost");
    expect_ctf_keeps({trace, other.write(), "--from", "1us", "--to", "@5500"});
    expect_ctf_keeps({trace_of_every_type(script / "kinds", "box")});

    const Recording recording;
    ASSERT_EQ(recording.record({}, {build_path("examples/shop/example-shop")}).status, 0);
    expect_ctf_keeps({recording.trace});
    output_of(braid_command({"export", recording.trace, "--to", "ctf", "-o", script / "shop"}));
    EXPECT_EQ(output_of(braid_command({"report", "--json", script / "shop"})),
              output_of(braid_command({"report", "--json", recording.trace})));
}

TEST(Export, CtfKeepsNamesThatCollide) {
    const TemporaryFolder folder;
    const auto round_trip = [&](const std::string& name, const std::string& scopes, const std::string& hex) {
        CtfSample sample;
        sample.metadata += "event { name = e; id = 0; " + scopes + " };\n";
        sample.write(folder / name, {sample.packet(1, sample.event(0, 2, from_hex(hex)))});
        const std::string exported = folder / (name + ".ctf");
        output_of(braid_command({"export", folder / name, "--to", "ctf", "-o", exported}));
        EXPECT_NE(output_of({"babeltrace2", exported}), "") << name;
        const auto read = [](const std::string& trace) {
            return Json::parse(output_of(braid_command({"print", "--strict", "--format", "jsonl", trace})));
        };
        return std::pair(read(folder / name), read(exported));
    };
    const std::array<std::string, 3> cases[] = {
        {"after", "u8 n; u8 data[n]; u8 data_length;", "01 07 09"},
        {"before", "u8 n; u8 data_length; u8 data[n];", "01 09 07"},
        {"same", "u8 n; u8 __data_length; u8 data[n];", "01 09 07"},
        {"later", "u8 n; u8 data[n]; u8 __data_length; u8 __data_length_;", "01 07 08 09"},
        {"counts", "u8 n; u8 __data_length; u8 data[n];", "01 01 07"},
        {"escaped", "u8 __x; u8 x; struct { u8 __y; u8 y; } s;", "01 02 03 04"}};
    for (const auto& [name, members, hex] : cases) {
        for (const std::string scope : {"fields", "context"}) {
            const auto [original, copy] = round_trip(
                name + scope, std::string(scope).append(" := struct { ").append(members).append(" };"), hex);
            EXPECT_EQ(original, copy) << name << " in " << scope;
        }
    }
    const auto [original, copy] =
        round_trip("ids", "context := struct { string pid; string tid; };", "6100 6200");
    EXPECT_EQ(original, copy);
    EXPECT_EQ(round_trip("keyword", "fields := struct { u8 __enum; u8 _enum; u8 enum_; };", "01 02 03")
                  .second["fields"],
              Json::parse(R"({"_enum":1,"enum__":2,"enum_":3})"));
}

TEST(Export, BabeltraceReadsCtfOfForeignTraces) {
    SKIP_WITHOUT_CORPUS();
    expect_ctf_keeps({corpus_path("ftrace/raw_trace.dat"), corpus_path("perf/simpleperf/perf_g_fp.data")});
    for (const char* trace : {"perf/quipper/perf.data.branch-4.14", "ctf1/sequence", "ctf1/no-packet-context",
                              "ctf1/barectf-basic_dynamic-array_nested-5-uint8"}) {
        expect_ctf_keeps({corpus_path(trace)});
    }
}

#ifdef BRAID_HAS_PARQUET
Json ask_duckdb(const std::string& dataset, const std::string& query) {
    return Json::parse(
        output_of({BRAID_ARROW "/bin/duckdb", "-json", "-c",
                   "create view events as from read_parquet('" + dataset +
                       "/*/*/*.parquet', hive_partitioning = true, union_by_name = true); " + query}));
}

#define SKIP_WITHOUT_DUCKDB()                         \
    if (access(BRAID_ARROW "/bin/duckdb", X_OK) != 0) \
    GTEST_SKIP() << "there is no DuckDB; run tools/fetch-arrow"

TEST(Export, DuckDbReadsTypedColumns) {
    SKIP_WITHOUT_DUCKDB();
    const TemporaryFolder folder;
    output_of(braid_command(
        {"export", trace_of_every_type(folder / "one", "../a=b"), "--to", "parquet", "-o", folder / "out/"}));
    const Json rows = ask_duckdb(folder / "out", "select to_json(events)::varchar as text from events");
    EXPECT_EQ(
        rows[0]["text"].get<std::string>(),
        R"({"time":20,"pid":100,"tid":101,"cpu":null,"thread":null,"big":18446744073709551615,"field_event":-2,)"
        R"("half":0.5,"text":"=a","kind":"tea","size":2,"list_list":[1,2],"box":{"x":7,"y":"y"},)"
        R"("mixed":[{"tag":"a","is":5}],"event":"all/kinds","host":"../a=b"})");
    EXPECT_NE(rows[1]["text"].get<std::string>().find(R"("text":"","kind":"3","size":0,"list_list":[],)"),
              std::string::npos);
}

TEST(Export, DuckDbCountsAndSumsEqualPrints) {
    SKIP_WITHOUT_DUCKDB();
    // Enough for two row groups, from each of two hosts.
    const TemporaryFolder folder;
    Command traces;
    for (const std::string host : {"north", "south"}) {
        CtfSample sample("hostname = \"" + host + "\";");
        sample.declare("shop:paid", "u32 cents;");
        sample.declare("shop:refund", "i32 cents;");
        std::string events;
        for (std::uint64_t time = 1; time <= (host == "north" ? 140'000 : 1000); ++time) {
            events += sample.event(time % 100 == 0, time, sample.number(time * 40'503, 4));
        }
        traces.push_back(sample.write(folder / host, {sample.packet(1, events)}));
    }
    const Command filter = {"--where", "cents != 40503", "--from", "@5"};
    output_of(braid_command(Command{"export", "--to", "parquet", "-o", folder / "out"} + traces + filter));

    std::string expected;
    for (const std::string& trace : traces) {
        std::map<std::string, std::array<std::int64_t, 3>> sums;
        for (const std::string& line :
             split_lines(output_of(braid_command(Command{"print", trace, "--format", "jsonl"} + filter)))) {
            auto& [count, times, cents] =
                sums[line.find("refund") == std::string::npos ? "shop:paid" : "shop:refund"];
            ++count;
            times += std::stoll(line.substr(line.find(':') + 1));
            cents += std::stoll(line.substr(line.rfind(':') + 1));
        }
        for (const auto& [event, totals] : sums) {
            expected += trace.substr(trace.rfind('/') + 1) + " " + event + " " + Json(totals).dump() + "\n";
        }
    }
    std::string found;
    for (const Json& row : ask_duckdb(
             folder / "out",
             "select host || ' ' || event || ' ' || to_json([count(*), "
             "sum(time)::bigint, sum(cents)::bigint]) as line from events group by host, event order by 1")) {
        found += row["line"].get<std::string>() + "\n";
    }
    EXPECT_EQ(found, expected);
}
#else
TEST(Export, DuckDbReadsParquet) {
    GTEST_SKIP() << "this build has no Arrow; run ./dev parquet";
}
#endif

TEST(Export, SaysHowToGetParquet) {
    Script script;
    output_of({"cp", build_path("bin/braid"), script / "braid"});
    const Outcome outcome =
        run({script / "braid", "export", small_timeline(script), "--to", "parquet", "-o", script / "out"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_NE(outcome.errors.find("./dev parquet"), std::string::npos) << outcome.errors;
    EXPECT_EQ(list_folder(script / "").size(), 2);
}

TEST(Export, AFailureLeavesNothingAndSparesAnOlderFile) {
    Script script;
    for (std::int64_t time = 1; time < 3000; ++time) {
        script.add(time, {101}, "tick", {{"noise", time * time * time * 2'654'435 % 1'000'000'007}});
    }
    const std::string trace = script.write();
    write_file(script / "out/older", "kept");
    for (const auto& [format, name] :
         {std::pair{"perfetto", "older"}, {"chrome", "new"}, {"ctf", "new"}, {"parquet", "new"}}) {
        const Outcome outcome =
            run(Command{"sh", "-c", "ulimit -f 8; exec \"$@\"", "sh"} +
                braid_command({"export", trace, "--to", format, "-o", script / "out/" + name}));
        EXPECT_EQ(outcome.status, 1) << format;
        EXPECT_TRUE(outcome.errors.find("File too large") != std::string::npos ||
                    outcome.errors.find("without Apache Arrow") != std::string::npos)
            << outcome.errors;
        EXPECT_EQ(list_folder(script / "out").size(), 1) << format;
    }

    const std::tuple<Command, int, const char*> refusals[] = {
        {{"--to", "csv", "-o", script / "out/older"}, 2, "braid print --format"},
        {{"--to", "1s", "-o", script / "out/older"}, 2, "must name a format"},
        {{"--to", "chrome", "--where", "nose > 1", "-o", script / "out/older"}, 2, "nose"},
        {{"--to", "chrome", "-o", trace + "/stream"}, 2, "belongs to the trace"},
        {{"--to", "ctf", "-o", "-"}, 2, "folder"},
        {{"--to", "ctf", "-o", script / "out"}, 1, "new or empty folder"},
        {{"--to", "chrome", "-o", script / "out"}, 1, "Is a directory"},
        {{"--to", "chrome", "-o", script / "missing/file"}, 1, "No such file"},
    };
    for (const auto& [options, status, message] : refusals) {
        const Outcome outcome = run_braid(Command{"export", trace} + options);
        EXPECT_EQ(outcome.status, status) << message;
        EXPECT_NE(outcome.errors.find(message), std::string::npos) << outcome.errors;
    }
    EXPECT_EQ(read_file(script / "out/older"), "kept");
}

}  // namespace
}  // namespace braid::test
