#include <gmock/gmock.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "board/capture.hpp"
#include "board/command.hpp"
#include "capture/board_model.hpp"
#include "capture/workload.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

using namespace board;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::int64_t one_millisecond = 1'000'000;

const std::string chain =
    "etm3 a7 0x1000 to=merge:1\netm4 a53 0x2000 to=merge:3\nfunnel merge 0x3000 to=fifo\n"
    "etf fifo 0x4000 to=split\nreplicator split 0x5000 output=1 to=etb\netb etb 0x6000\n";

std::string example(const std::string& name) {
    return read_file(source_path("examples/boards/" + name + ".board"));
}

/// A board file, and a model of the hardware that it describes.
struct Bench {
    explicit Bench(const std::string& text) : model(text), board(parse_board(text, "my.board")) {
        write_file(folder / "my.board", text);
    }
    ~Bench() { EXPECT_THAT(model.violations, IsEmpty()); }

    /// Returns the error, if there is one.
    std::string etm(const std::string& verb, const std::string& options = "",
                    std::vector<std::string> images = {}) {
        try {
            run_command({.verb = verb,
                         .board_file = folder / "my.board",
                         .trace_options = {options},
                         .output = folder / "snapshot",
                         .images = std::move(images)},
                        &model);
        } catch (const Error& error) {
            return error.what();
        }
        return "";
    }

    TemporaryFolder folder;
    BoardModel model;
    Board board;
};

TEST(BoardModel, RejectsWrongOrders) {
    struct Access {
        Register which;
        std::optional<std::uint32_t> value;
    };
    const auto violations = [](const std::string& name, bool opens, const std::vector<Access>& accesses) {
        BoardModel model(chain);
        const Component& part = model[name].wiring;
        model[name].locked = model[name].os_locked = !opens;
        model[name].claims = 2;
        model["a7"].active = true;
        model["a7"].registers[0] = 0;
        for (const Access& access : accesses) {
            access.value ? model.write(part, access.which, *access.value)
                         : void(model.read(part, access.which));
        }
        return model.violations;
    };
    EXPECT_THAT(violations("merge", false, {{FUNCTL, 1}}), ElementsAre("merge: write while locked"));
    EXPECT_THAT(violations("a53", false, {{DEVARCH}, {TRCOSLSR}, {TRCPDSR}}), IsEmpty());
    for (const Register& closed : {trcidr(1), CLAIMCLR, TRCSTATR}) {
        EXPECT_THAT(violations("a53", false, {{closed}}), ElementsAre("a53: read under the OS lock"));
    }
    EXPECT_THAT(violations("a7", true, {{ETMCR, 0x400}, {ETMTRACEIDR, 1}}),
                ElementsAre("a7: programming before ETMSR bit 1 is set"));
    EXPECT_THAT(violations("a7", true, {{ETMCR, 0x401}}),
                ElementsAre("a7: ETMCR bit 10 changed with other bits"));
    EXPECT_THAT(violations("a53", true, {{TRCPRGCTLR, 1}}), ElementsAre("a53: started before its path"));
    EXPECT_THAT(violations("etb", true, {{FFCR, 1}, {CTL, 1}, {CTL, 0}, {RRD}}),
                ElementsAre("etb: read before the formatter has stopped"));
    EXPECT_THAT(violations("etb", true, {{FFCR, 0x1040}}), ElementsAre(HasSubstr("stop on flush")));
    EXPECT_THAT(violations("fifo", true, {{RRD}}), ElementsAre("fifo: read after it was disabled"));
}

TEST(Board, DumpsWhatBothDecodersReadInOrder) {
    struct Case {
        std::string board;
        simulate::Protocol protocol;
        std::vector<std::string> sources;
    };
    for (const Case& test : {Case{example("zynq-7000"), simulate::Protocol::ptm, {"cpu0", "cpu1"}},
                             Case{example("juno"), simulate::Protocol::etm4, {"big1", "little2"}},
                             Case{chain, simulate::Protocol::etm4, {"a53"}}}) {
        for (const bool wraps : {false, true}) {
            SCOPED_TRACE(test.sources.front() + (wraps ? ", wrapped" : ""));
            Bench bench(test.board);
            const Workload workload(bench.folder / "program", {wraps ? 30000U : 300U, 400, 500},
                                    {.unit = {.protocol = test.protocol}});
            ASSERT_EQ(bench.etm("start"), "");
            std::map<unsigned, Addresses> executed;
            for (std::size_t index = 0; index < workload.executed.size(); ++index) {
                const std::string& source = test.sources[index % test.sources.size()];
                bench.model.feed(source, packets_of(workload.trace.chunks[index]));
                std::ranges::copy(workload.executed[index],
                                  std::back_inserter(executed[bench.model[source].wiring.trace_id]));
            }
            // A dump works both after a stop and in place of one.
            if (wraps) {
                EXPECT_EQ(bench.etm("stop"), "");
            }
            ASSERT_EQ(bench.etm("dump", "", {workload.path}), "");
            EXPECT_TRUE(bench.model.is_at_rest());

            const Outcome lister = run({"env", "-C", bench.folder.path(), "trc_pkt_lister", "-ss_dir",
                                        "snapshot", "-decode_only", "-logstdout"});
            const Outcome ours = run_braid({"decode", bench.folder / "snapshot", "--format", "opencsd"});
            auto decoded = instructions_in_listing(lister.output);
            EXPECT_TRUE(decoded == instructions_in_listing(ours.output)) << ours.errors;
            for (const auto& [trace_id, addresses] : executed) {
                const bool is_cut = wraps && addresses.size() > 50000;
                EXPECT_TRUE(ends_with(addresses, decoded[trace_id])) << lister.output.substr(0, 2000);
                EXPECT_GE(decoded[trace_id].size(), is_cut ? 8000 : addresses.size());
                EXPECT_EQ(decoded[trace_id].size() < addresses.size(), is_cut);
            }
        }
    }
}

TEST(Board, DropsAnUnfinishedFrameAndWhatItOverwrote) {
    Bench bench(chain);
    Capture capture(bench.board, bench.model);
    capture.start({});
    BoardModel::Part& etb = bench.model["etb"];
    for (; etb.written < BoardModel::buffer_words + 6; ++etb.written) {
        etb.memory[etb.written % BoardModel::buffer_words] = etb.written;
    }
    std::string bytes;
    capture.dump([&](const Dump& dump) { bytes = dump.stores.at(0).contents.bytes; });
    ASSERT_EQ(bytes.size(), 4 * (BoardModel::buffer_words - 4));
    EXPECT_EQ(load<std::uint32_t>(bytes.data()), 8U);
    EXPECT_EQ(load<std::uint32_t>(&bytes[bytes.size() - 4]), BoardModel::buffer_words + 3);
}

TEST(Board, PutsARunningProcessInTheSnapshot) {
    Bench bench(chain);
    ASSERT_EQ(bench.etm("start"), "");
    run_command({.verb = "dump",
                 .board_file = bench.folder / "my.board",
                 .output = bench.folder / "snapshot",
                 .process = getpid()},
                &bench.model);
    EXPECT_THAT(read_file(bench.folder / "snapshot/core-a53.ini"),
                HasSubstr("address=" + hexadecimal(getauxval(AT_SYSINFO_EHDR)) + "\n"));
}

TEST(Board, ProgramsEachOption) {
    struct Case {
        std::string options;
        std::map<std::uint32_t, std::uint32_t> etm3;
        std::map<std::uint32_t, std::uint32_t> etm4;
    };
    const Case cases[] = {
        {"",
         {{0x000, 0x1000C860}, {0x020, 0x6F}, {0x024, 1 << 24}, {0x200, 0x10}},
         {{0x010, 0x841}, {0x040, 0x11}, {0x080, 0x201}, {0x084, 0}}},
        {"no-timestamps,no-context-ids,cycles,branch-broadcast",
         {{0x000, 0x1960}},
         {{0x010, 0x19}, {0x038, 256}}},
        {"user", {{0x024, 1}, {0x044, 0xFFFFFFFF}, {0x080, 0x3C19}}, {{0x080, 0x6A0201}}},
        {"kernel", {{0x084, 0x3019}}, {{0x080, 0x110201}}},
        {"range=0x8000-0x9000,range=0xA000+16",
         {{0x024, 3}, {0x040, 0x8000}, {0x044, 0x9000}, {0x04C, 0xA010}},
         {{0x084, 3}, {0x400, 0x8000}, {0x408, 0x8FFF}, {0x418, 0xA00F}}},
        {"start=0x9000,stop=0x8000",
         {{0x018, 0x10002}, {0x024, 3 << 24}, {0x040, 0x8000}},
         {{0x088, 0x10002}, {0x080, 1}, {0x408, 0x9000}}},
    };
    for (const Case& test : cases) {
        Bench bench(chain);
        ASSERT_EQ(bench.etm("start", test.options), "");
        for (const auto& [name, expected] : {std::pair{"a7", test.etm3}, {"a53", test.etm4}}) {
            for (const auto& [offset, value] : expected) {
                EXPECT_EQ(hexadecimal(bench.model[name].registers[offset]), hexadecimal(value))
                    << test.options << ": " << name << " at " << hexadecimal(offset);
            }
            EXPECT_TRUE(bench.model[name].locked);
        }
    }
}

TEST(Board, RefusesBeforeAnyWrite) {
    struct Case {
        std::string from;
        std::string to;
        std::string message;
        std::string options;
    };
    const Case cases[] = {
        {"etm3 a7", "etm5 a7", ":1: 'etm5' is none of"},
        {"0x2000", "2000", ":2: a53: '2000' is not an address"},
        {"0x2000", "0x2004", ":2: a53: a component starts on a multiple"},
        {"0x2000", "0x1000", ":2: a53: its address is that of a7"},
        {"etm4 a53", "etm4 A7", ":2: A7: its name is that of a7"},
        {"merge:3", "merge:1", ":2: a53: that input of merge is taken"},
        {"merge:3", "merge", ":2: a53: say which input"},
        {"merge:3", "merge:3 id=0x70", ":2: a53: id must be"},
        {"merge:3", "merge:3 cpu=1", ":2: a53: cannot use 'cpu=1'"},
        {"to=fifo", "to=fido", ":3: merge: there is no component named 'fido'"},
        {" to=fifo", "", ":3: merge: say where its trace goes"},
        {"to=etb", "to=merge:0", ":1: a7: its trace goes round in a circle"},
        {"0x6000\n", "0x6000\netb spare 0x7000", ":7: spare: no trace reaches it"},
        {"0x6000\n", "0x6000\ntimeout soon", ":7: "},
        {"to=fifo", std::string("to=fi\0fo", 8), ":3: this line has a NUL byte"},
        // What only the ID registers can show.
        {"0x6000", "0x7000", ":6: etb: there is no CoreSight component at 0x00007000"},
        {"etm3 a7", "ptm a7", ":1: a7: the component at 0x00001000 is no ptm, but an etm3"},
        {"etm3 a7", "etm4 a7", ":1: a7: the component at 0x00001000 is no etm4, but an etm3 or a ptm"},
        {"etm4 a53", "ptm a53", ":2: a53: the component at 0x00002000 is no ptm, but an etm4"},
        {"etb etb", "etf etb", ":6: etb: the component at 0x00006000 is no etf, but an etb"},
        {"replicator split 0x5000 output=1", "etf split 0x5000",
         ":5: split: the component at 0x00005000 is no etf, but a replicator"},
        {"merge:3", "merge:4", ":3: merge: a line sends trace to its input 4"},
        {"", "", "'return-stack' on a7 (ETMv3.5)", "return-stack"},
        {"", "", "'cycles=64' on a7", "cycles=64"},
        {"", "", "its addresses have 32 bits", "range=0x100000000+4"},
        {"", "", "'function=main' needs the kernel's driver", "function=main"},
        {"", "", "starting and stopping at one address", "start=0x8000,stop=0x8000"},
        {"", "", "'bundle' is only for", "bundle"},
    };
    for (const Case& test : cases) {
        Bench bench(chain);
        write_file(bench.folder / "my.board",
                   std::string(chain).replace(chain.find(test.from), test.from.size(), test.to));
        EXPECT_THAT(bench.etm("start", test.options),
                    HasSubstr((test.from.empty() ? "" : "my.board") + test.message));
        EXPECT_EQ(bench.model.writes, 0U) << test.message;
    }
    Bench bench(chain);
    bench.model["a53"].registers[0x314] = 0;
    EXPECT_THAT(bench.etm("start"), HasSubstr(":2: a53: it has no power"));
    EXPECT_EQ(bench.model.writes, 0U);
}

TEST(Board, ReadsTheFileAsPeopleSaveIt) {
    Bench bench(chain);
    write_file(bench.folder / "my.board",
               "\xEF\xBB\xBF# mine\r\n\r\nETM3\ta7 0X0000_1000 TO = Merge:1 # first\retm4 a53 0x2000 to= "
               "merge:3\r\n" +
                   chain.substr(chain.find("funnel")) + "Timeout 5 ms");
    EXPECT_EQ(bench.etm("start"), "");
    EXPECT_EQ(bench.model["merge"].registers[0], 0x70AU);
    EXPECT_EQ(parse_board(read_file(bench.folder / "my.board"), "").timeout, 5 * one_millisecond);
}

TEST(Board, RespectsClaimTags) {
    Bench bench(chain);
    bench.model["fifo"].claims = 1;
    for (const char* verb : {"start", "stop", "dump"}) {
        EXPECT_THAT(bench.etm(verb), HasSubstr(":4: fifo: an external debugger has claimed it"));
    }
    bench.model["fifo"].claims = 0;
    EXPECT_EQ(bench.etm("stop"), "");
    EXPECT_THAT(bench.etm("dump"), HasSubstr("run 'braid etm start' first"));
    EXPECT_EQ(bench.model.writes, 0U);
    EXPECT_NE(access((bench.folder / "snapshot").c_str(), F_OK), 0);

    EXPECT_EQ(bench.etm("start"), "");
    const std::size_t writes = bench.model.writes;
    EXPECT_THAT(bench.etm("start"), HasSubstr("run 'braid etm stop' first"));
    EXPECT_THAT(Capture(bench.board, bench.model).status(),
                testing::AllOf(HasSubstr("ETMv3.5, tracing as ID 0x10; claimed"),
                               HasSubstr("open at input 1, 3"), HasSubstr("capturing, 0 B")));
    // A dump that cannot be saved leaves the capture running.
    EXPECT_THAT(bench.etm("dump", "", {bench.folder / "absent"}), HasSubstr("absent"));
    EXPECT_EQ(bench.model.writes, writes);
    EXPECT_EQ(bench.etm("stop"), "");
    EXPECT_TRUE(bench.model.is_at_rest());
    EXPECT_EQ(bench.etm("start"), "");
}

TEST(Board, SavesTheTraceWhenUnitsLosePower) {
    // What the power status then reads: off, or on again with the settings gone.
    for (const std::uint32_t power : {2U, 3U}) {
        for (const std::vector<std::string>& lost :
             {std::vector<std::string>{"a7"}, {"a53"}, {"a7", "a53"}}) {
            SCOPED_TRACE(joined(lost) + " " + std::to_string(power));
            Bench bench(chain);
            ASSERT_EQ(bench.etm("start"), "");
            bench.model.feed("a53", std::vector<std::uint8_t>(100, 4));
            for (const std::string& name : lost) {
                bench.model[name] = BoardModel(chain)[name];
                bench.model[name].registers[0x314] = power;
            }
            Capture capture(bench.board, bench.model, true);
            EXPECT_EQ(capture.status().find("no power") != std::string::npos, power == 2);
            EXPECT_TRUE(capture.stop());
            EXPECT_EQ(capture.warnings().size(), lost.size());
            EXPECT_THAT(capture.warnings(),
                        testing::Contains(testing::StartsWith(lost.front() + " has no ")));
            EXPECT_TRUE(bench.model.is_at_rest());

            ASSERT_EQ(bench.etm("dump"), "");
            EXPECT_GE(read_file(bench.folder / "snapshot/trace-etb.bin").size(), 100U);
            for (const std::string name : {"a7", "a53"}) {
                EXPECT_EQ(access((bench.folder / ("snapshot/source-" + name + ".ini")).c_str(), F_OK) == 0,
                          std::ranges::count(lost, name) == 0);
            }
            EXPECT_EQ(bench.etm("start").find("it has no power") != std::string::npos, power == 2);
        }
    }
}

TEST(Board, LeavesAloneWhatTheKernelsDriverHas) {
    const std::string cases[][3] = {
        {"2000.etm", "", ":2: a53: the kernel's driver has it as etm0"},
        {"ARMHC500:01", "00000000-0000ffff : bus\n  00002000-00002fff : ARMHC500:01\n",
         ":2: a53: the kernel's"},
        {"ARMHC500:01", "00002000-00002fff : ARMHC500:00\n00009000-00009fff : ARMHC500:01\n", ""},
        {"12000.etm", "00000000-00000000 : 12000.etm\n", ""}};
    for (const auto& [parent, iomem, message] : cases) {
        const TemporaryFolder root;
        write_file(root / "proc/iomem", iomem);
        write_file(root / "sys/bus/coresight/devices/other", "");
        ASSERT_EQ(symlink(("../../../devices/platform/" + parent + "/etm0").c_str(),
                          (root / "sys/bus/coresight/devices/etm0").c_str()),
                  0);
        const auto check = [&] { refuse_kernel_driver(parse_board(chain, "my.board"), root.path()); };
        if (message.empty()) {
            EXPECT_NO_THROW(check()) << parent;
        } else {
            EXPECT_THAT(check, testing::ThrowsMessage<Error>(HasSubstr(message)));
        }
    }
}

TEST(Board, OverlapsSlowWaitsAndReportsThem) {
    Bench bench(example("juno"));
    for (const Component& component : bench.board.components) {
        if (component.is_source()) bench.model[component.name].delay = 200 * one_millisecond;
    }
    Capture capture(bench.board, bench.model);
    capture.start({});
    EXPECT_LT(bench.model.time, 220 * one_millisecond) << "six waits of 200 ms";
    EXPECT_LT(bench.model.reads, 2000U) << "it should sleep rather than poll";
    const auto is_slow = [](const WaitReport& report) {
        return report.duration >= 200 * one_millisecond && report.duration < 220 * one_millisecond;
    };
    EXPECT_EQ(std::ranges::count_if(capture.waits(), is_slow), 6);
    EXPECT_THAT(capture.waits().back().text(),
                testing::MatchesRegex("[a-z0-9]+: TRCSTATR bit 0 became 0 after 2.* ms"));
    capture.stop();
    EXPECT_LT(bench.model.time, 440 * one_millisecond);
    EXPECT_LT(capture.waits().back().duration, 10'000) << "a prompt wait should be polled";
}

TEST(Board, TimeOutNamesTheBitAndLeavesAllStoppedAndLocked) {
    const std::string cases[][3] = {{"start", "a7", "a7: ETMSR bit 1 did not become 0 within 30"},
                                    {"start", "a53", "a53: TRCSTATR bit 0 did not become 0"},
                                    {"stop", "a7", "a7: ETMSR bit 1 did not become 1"},
                                    {"stop", "a53", "a53: TRCSTATR bit 1 did not become 1"},
                                    {"stop", "etb", "etb: FFCR bit 6 did not become 0"},
                                    {"stop", "fifo", "fifo: FFCR bit 6 did not become 0"}};
    for (const auto& [verb, name, message] : cases) {
        Bench bench(chain + "timeout 30ms");
        if (verb == "stop") {
            EXPECT_EQ(bench.etm("start"), "");
        }
        bench.model[name].delay = BoardModel::stuck;
        EXPECT_THAT(bench.etm(verb), HasSubstr(message));
        EXPECT_TRUE(bench.model.is_at_rest()) << message;
        EXPECT_LT(bench.model.time, 31 * one_millisecond);
        if (name == "etb") {
            EXPECT_THAT(bench.etm("dump"), HasSubstr("etb: FFSR bit 1 did not become 1"));
        }
    }
    Bench bench(chain);
    bench.model["a7"].missing_controls = 1 << 12;
    EXPECT_THAT(bench.etm("start", "cycles"), HasSubstr("cannot use 'cycles' on a7"));
    EXPECT_TRUE(bench.model.is_at_rest());
}

TEST(Board, DryRunPrintsEveryAccessAndMapsNothing) {
    const TemporaryFolder folder;
    write_file(folder / "my.board", example("zynq-7000") + "memory " + folder / "absent");
    const Outcome start =
        run({build_path("bin/braid-record"), "etm", "start", folder / "my.board", "--dry-run"});
    EXPECT_EQ(start.status, 0) << start.errors;
    EXPECT_THAT(start.output, HasSubstr("read  0xF889CFF0 0x0000000D  cpu0 CIDR0\n"));
    EXPECT_THAT(start.output, HasSubstr("write 0xF8801FB0 0xC5ACCE55  etb LAR\n"));
    EXPECT_THAT(start.output, HasSubstr("write 0xF889D200 0x00000011  cpu1 ETMTRACEIDR\n"));
    for (const char* verb : {"stop", "dump", "status"}) {
        const Outcome outcome =
            run({"env", "-C", folder.path(), build_path("bin/braid"), "etm", verb, "my.board", "-n"});
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        EXPECT_THAT(outcome.output, HasSubstr("cpu1 ETMCR"));
    }
    EXPECT_NE(access((folder / "braid-snapshot").c_str(), F_OK), 0);
}

TEST(Board, MapsRegistersFromAFile) {
    const TemporaryFolder folder;
    const std::string text = "etm4 cpu 0x1000 to=etb\netb etb 0x2000\nmemory " + folder / "memory";
    write_file(folder / "my.board", text);
    write_file(folder / "memory", std::string(0x3000, '\0'));
    const Outcome empty = run_braid({"etm", "start", folder / "my.board"});
    EXPECT_EQ(empty.status, 1);
    EXPECT_THAT(empty.errors, HasSubstr("my.board:1: cpu: there is no CoreSight component at 0x00001000"));
    EXPECT_EQ(read_file(folder / "memory"), std::string(0x3000, '\0'));

    const Board board = parse_board(text, "");
    map_registers(board)->write(board.components[1], LAR, 0x04030201);
    EXPECT_EQ(read_file(folder / "memory").substr(0x2FB0, 4), "\1\2\3\4");
    EXPECT_EQ(map_registers(board)->read(board.components[1], LAR), 0x04030201U);
}

}  // namespace
}  // namespace braid::test
