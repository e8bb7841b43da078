#include <gmock/gmock.h>

#include "formats/ftrace/writer.hpp"
#include "support/compiler.hpp"
#include "support/ctf_sample.hpp"
#include "support/machine.hpp"

namespace braid::test {
namespace {

using testing::HasSubstr;

constexpr const char* every_type = R"(#include <braid/trace.h>
    enum { low = -1, high = 200 };
    BRAID_EVENT_ABI(t, all, (u8, a), (i64, b), (f32, c), (bool, d), (str, e), (bytes, f), (array(u16, 2), g),
                    (sequence(f64), h), (enum(u8, low, high), i), (native(long), j), (native(ptr), k));
    BRAID_EVENT(t, loose);
    int main(void) {
        const uint16_t pair[2] = {1, 2};
        const double reals[1] = {1};
        BRAID_SCOPE("left out");
        BRAID_MARK("as is %d", 1);
        BRAID_TRACE(t, all, 1, 2, 3, 1, "e", BRAID_BYTES("f", 1), pair, BRAID_SEQUENCE(reals, 1), high, 4, pair);
        BRAID_TRACE(t, loose);
    })";

constexpr const char* every_type_dump = R"j(  "events": [
    {"name": "t:all", "stable": true, "fields": [
      {"name": "a", "type": "u8"},
      {"name": "b", "type": "i64"},
      {"name": "c", "type": "f32"},
      {"name": "d", "type": "bool"},
      {"name": "e", "type": "str"},
      {"name": "f", "type": "sequence(u8)"},
      {"name": "g", "type": "array(u16, 2)"},
      {"name": "h", "type": "sequence(f64)"},
      {"name": "i", "type": "u8", "enumerators": [
        {"label": "low", "value": 255},
        {"label": "high", "value": 200}
      ]},
      {"name": "j", "type": "long"},
      {"name": "k", "type": "ptr"}
    ]},
    {"name": "t:loose", "stable": false, "fields": []}
  ]
}
)j";

class AbiSources : public testing::Test {
protected:
    std::string build(const std::string& compiler, const std::string& name) {
        write_file(folder / "types.c", every_type);
        compile(folder.path(), compiler + " -o " + name);
        return folder / name;
    }

    std::string save(const std::string& name, const std::string& text) {
        write_file(folder / name, text);
        return folder / name;
    }

    /// A tracefs folder with one event.
    std::string kernel(const std::string& name, const std::string& fields, const std::string& printed = "") {
        save(name + "/events/enable", "0\n");
        save(name + "/events/demo/hit/format",
             "name: hit\nID: 7\nformat:\n\tfield:unsigned short "
             "common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n" +
                 fields + "\nprint fmt: \"%s\"" + printed + "\n");
        return folder / (name + "/events");
    }

    static void expect_compatible(const std::string& older, const std::string& newer) {
        const Outcome outcome = run_braid({"abi", "check", "--all", older, newer});
        EXPECT_EQ(outcome.status, 0) << older << " to " << newer;
        EXPECT_THAT(outcome.output + outcome.errors, testing::StartsWith("compatible: "));
    }

    TemporaryFolder folder;
};

TEST_F(AbiSources, BinariesDumpsAndRecordingsAgree) {
    const std::string program =
        build("gcc -O2 -s -ffunction-sections -Wl,--gc-sections types.c -lbraid", "program");
    const std::string other = build("clang++-19 -std=c++17 -x c++ -c types.c", "other.o");
    const Outcome dumped = run_braid({"abi", "dump", program});
    EXPECT_THAT(dumped.output, testing::EndsWith(every_type_dump));
    EXPECT_EQ(run_braid({"abi", "dump", other}).output, dumped.output);
    EXPECT_EQ(run_braid({"abi", "dump", "-"}, dumped.output).output, dumped.output);

    ASSERT_EQ(run_braid({"record", "-o", folder / "trace", "--", program}).status, 0);
    const std::vector<std::string> sources = {program, save("dump", dumped.output), folder / "trace",
                                              folder / "trace/events"};
    for (const std::string& older : sources) {
        for (const std::string& newer : sources) {
            expect_compatible(older, newer);
        }
    }
    EXPECT_EQ(run_braid({"abi", "check", folder / "trace", program}).output,
              "compatible: 1 stable event checked\n");
}

TEST_F(AbiSources, AMachineWordMayChangeWithTheMachine) {
    if (!has_program("powerpc-linux-gnu-gcc")) GTEST_SKIP() << "there is no PowerPC compiler";
    const std::string native = build("gcc -c types.c", "native.o");
    const std::string foreign =
        build("powerpc-linux-gnu-gcc -s -shared -fPIC -nostdlib types.c", "foreign.so");
    EXPECT_THAT(run_braid({"abi", "dump", foreign}).output, testing::EndsWith(every_type_dump));
    expect_compatible(native, foreign);
    expect_compatible(foreign, native);

    const std::string fixed = save(
        "fixed",
        R"({"braid_abi": 1, "events": [{"name": "t:e", "stable": true, "fields": [{"name": "j", "type": "i64"}]}]})");
    const std::string word = save(
        "word",
        R"({"braid_abi": 1, "word_size": 4, "events": [{"name": "t:e", "stable": true, "fields": [{"name": "j", "type": "long"}]}]})");
    EXPECT_THAT(run_braid({"abi", "check", fixed, word}).output, HasSubstr("field j: resized"));
}

TEST_F(AbiSources, ADumpMayHaveBeenThroughAnEditor) {
    const std::string object = build("gcc -c types.c", "types.o");
    std::string text = "\xEF\xBB\xBF\r\n";
    for (const std::string& line : split_lines(run_braid({"abi", "dump", object}).output)) {
        text += line + "  \r\n\r\n";
    }
    expect_compatible(save("dump", text), object);
}

TEST_F(AbiSources, TracefsFoldersShowWhatAKernelUpgradeBreaks) {
    const auto field = [](const std::string& declaration, int offset, int size) {
        return "\tfield:" + declaration + ";\toffset:" + std::to_string(offset) +
               ";\tsize:" + std::to_string(size) + ";\tsigned:1;\r\n";
    };
    const std::string before = kernel("before", field("int pid", 8, 4) + field("char comm[16]", 12, 16));
    const auto verdict = [&](const std::string& fields) {
        return run_braid({"abi", "check", "--all", before, kernel("after", fields)}).output;
    };
    EXPECT_THAT(verdict(field("pid_t pid", 8, 4) + field("char comm[TASK_COMM_LEN]", 12, 16) +
                        field("int more", 28, 4)),
                testing::StartsWith("compatible"));
    EXPECT_THAT(verdict(field("int pid", 12, 4) + field("char comm[16]", 16, 16)),
                HasSubstr("demo:hit: field pid: moved (from offset 8 to 12)"));
    EXPECT_THAT(verdict(field("int pid", 8, 4) + field("__data_loc char[] comm", 12, 4)),
                HasSubstr("field comm: retyped (from array(char, 16) to str)"));
    expect_compatible(before, folder / "before");
    expect_compatible(before, before + "/demo/");

    const std::string slotted = kernel("slotted", field("__data_loc char[] name", 8, 4));
    const std::string dump = save("slotted.json", run_braid({"abi", "dump", slotted}).output);
    expect_compatible(dump, slotted);
    EXPECT_THAT(
        run_braid({"abi", "check", "--all", dump, kernel("after", field("__rel_loc char[] name", 8, 4))})
            .output,
        HasSubstr("field name: retyped (from __data_loc to __rel_loc)"));
    EXPECT_THAT(
        run_braid({"abi", "check", "--all", dump, kernel("after", field("__data_loc char[] name", 12, 4))})
            .output,
        HasSubstr("field name: moved (from offset 8 to 12)"));
}

TEST_F(AbiSources, ATracepointsLabelsAreItsEnumerators) {
    const std::string fields =
        "\tfield:int state;\toffset:8;\tsize:4;\tsigned:1;\n\tfield:u32 "
        "flags;\toffset:12;\tsize:4;\tsigned:0;\n";
    const auto labelled = [&](const std::string& name, const std::string& busy, const std::string& high) {
        return kernel(
            name, fields,
            ", __print_symbolic(REC->state, { -(5), \"failed, (badly)\" }, { UNTOLD, \"untold\" }, { " +
                busy + ", \"busy\" }, { -1, 0 }), REC->flags ? __print_flags((REC->flags) & 0xff, \"|\", {" +
                high + ", \"HIGH\"}) : \"-\", __print_symbolic(REC->state >> 4, { 1, \"shifted\" })");
    };
    const std::string before = labelled("before", "010", "(( gfp_t)((((1UL))) << (3)) | 0x10u)");
    const std::string dump = run_braid({"abi", "dump", before}).output;
    EXPECT_THAT(dump, HasSubstr(R"x({"label": "failed, (badly)", "value": -5})x"));
    EXPECT_THAT(dump, testing::Not(testing::AnyOf(HasSubstr("untold"), HasSubstr("shifted"))));
    expect_compatible(save("before.json", dump), labelled("same", "2 * 3 + 2", "24"));
    expect_compatible(before, kernel("unlabelled", fields));
    const Outcome outcome = run_braid({"abi", "check", "--all", before, labelled("after", "9", "1 << 5")});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.output, HasSubstr("field state: enumerator changed (busy was 8 and is now 9)"));
    EXPECT_THAT(outcome.output, HasSubstr("field flags: enumerator changed (HIGH was 24 and is now 32)"));
}

TEST_F(AbiSources, ADumpNeverReplacesItsSource) {
    const std::string object = build("gcc -c types.c", "types.o");
    const std::string before = read_file(object);
    const Outcome outcome = run_braid({"abi", "dump", object, "-o", folder / "./types.o"});
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, HasSubstr("is the source"));
    EXPECT_EQ(read_file(object), before);
}

TEST_F(AbiSources, AKernelTraceHasItsTracepoints) {
    const auto trace = [&](const std::string& name, Abi abi) {
        RingWriter ring(abi);
        ring.add(1, Kernel(abi).sched_switch(41, 42));
        return save(name, TraceDat{abi, {{"", {ring.finish()}}}}.version_6());
    };
    const std::string wide = trace("wide.dat", {std::endian::little, 8});
    expect_compatible(wide, trace("swapped.dat", {std::endian::big, 8}));
    EXPECT_THAT(run_braid({"abi", "check", "--all", wide, trace("narrow.dat", {std::endian::big, 4})}).output,
                HasSubstr("sched:sched_switch: field prev_state: resized (from i64 to i32)"));
}

TEST_F(AbiSources, ThisKernelAgreesWithWhatPerfRecordsOfIt) {
    const auto with_tracefs = [&](const std::string& script) {
        return run(
            {"unshare", "-m", "sh", "-ec",
             "cd \"$1\"; test -d /sys/kernel/tracing/events || mount -t tracefs none /sys/kernel/tracing; " +
                 script,
             build_path("bin/braid"), folder.path()});
    };
    SKIP_WITHOUT_TRACEPOINT("kmem/kmalloc");
    if (!can_unshare_mounts()) GTEST_SKIP() << "needs a mount namespace";
    ASSERT_EQ(
        with_tracefs(
            "perf record -N -e 'sched:sched_process*,sched:sched_switch,kmem:kmalloc' -e cpu-clock true")
            .status,
        0);
    const Outcome outcome = with_tracefs("\"$0\" abi check --all perf.data /sys/kernel/tracing/events");
    EXPECT_THAT(outcome.output + outcome.errors, testing::StartsWith("compatible: "));
}

TEST_F(AbiSources, MembersOfStructuresAreFields) {
    const auto trace = [&](const std::string& name, const std::string& fields) {
        CtfSample sample;
        sample.declare("t:e", fields);
        return sample.write(folder / name, {});
    };
    EXPECT_THAT(run_braid({"abi", "check", "--all", trace("before", "struct { u8 x; } at[2]; u8 z;"),
                           trace("after", "struct { u8 x; u8 y; } at[2]; u8 z;")})
                    .output,
                HasSubstr("field z: reordered (at.y was inserted before it"));
}

TEST_F(AbiSources, TroubleIsNeverAVerdict) {
    const std::string good = build("gcc types.c -lbraid", "good");
    const std::string binary = read_file(good);
    std::string scribbled = binary;
    scribbled.replace(scribbled.find("b i64"), 5, "b i65");
    ASSERT_EQ(run({"objcopy", "--only-keep-debug", good, folder / "debug"}).status, 0);
    const auto dump = [&](const std::string& name, const std::string& field) {
        return save(name, R"({"braid_abi": 1, "events": [{"name": "t:all", "stable": true, "fields": [)" +
                              field + "]}]}");
    };
    CtfSample cut;
    cut.declare("t:first", "u8 a;");
    cut.metadata += "event { name = \"t:al";
    save("folder/notes", "");

    const std::pair<std::string, std::string> cases[] = {
        {folder / "absent", "No such file"},
        {save("empty", ""), "is empty"},
        {save("text", "hello\n"), "is not recognised"},
        {folder / "folder", "is not recognised"},
        {save("cut", binary.substr(0, binary.size() / 2)), "cut short"},
        {save("nearly", binary.substr(0, binary.size() - 20)), "cut short"},
        {save("scribbled", scribbled), "is damaged"},
        {folder / "debug", "not its debug file"},
        {build("gcc -flto -c types.c", "deferred.o"), "link-time"},
        {save("half.json", "{\"braid_abi\": 1,\n\"events\": ["), "line 2"},
        {save("other.json", "{}"), "not from 'braid abi dump'"},
        {save("newer.json", R"({"braid_abi": 2})"), "newer braid"},
        {save("wide.json", std::string("\xFF\xFE{\0", 4)), "UTF-16"},
        {dump("type.json", R"({"name": "a", "type": "uint8"})"), "#/events/0/fields/0 has the unknown type"},
        {dump("key.json", R"({"name": "a", "type": "u8", "enums": []})"), "unknown key 'enums'"},
        {dump("name.json", R"({"type": "u8"})"), "needs 'name'"},
        {cut.write(folder / "trace", {}), "metadata"},
        {kernel("kernel", "\tfield:int pid;\toffs\n"), "not a whole tracepoint format"},
    };
    for (const auto& [path, message] : cases) {
        for (const Command& command :
             {Command{"abi", "check", path, good}, {"abi", "check", good, path}, {"abi", "dump", path}}) {
            const Outcome outcome = run_braid(command);
            EXPECT_EQ(outcome.status, 2) << path;
            EXPECT_EQ(outcome.output, "") << path;
            EXPECT_THAT(outcome.errors, testing::AllOf(HasSubstr(path), HasSubstr(message)));
        }
    }
    EXPECT_EQ(run_braid({"abi", "check", good, good, "-e", "t:typo"}).status, 2);
}

}  // namespace
}  // namespace braid::test
