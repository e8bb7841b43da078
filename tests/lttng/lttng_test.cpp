#include <gmock/gmock.h>

#include "support/compiler.hpp"
#include "support/lttng_session.hpp"

namespace braid::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Lines = std::vector<std::string>;

std::string built(const std::string& name) {
    return build_path("tests/lttng/" + name);
}

/// Each event's level, name and payload, as babeltrace2 prints them.
Lines babeltrace_events(const std::string& trace) {
    const Outcome printed = run({"babeltrace2", "--fields=loglevel", "--no-delta", trace});
    EXPECT_EQ(printed.status, 0) << printed.errors;
    Lines events;
    for (std::string line : split_lines(printed.output)) {
        if (line.find(" braid:") != std::string::npos || line.find("statedump") != std::string::npos)
            continue;
        const std::size_t context = line.find('{');
        line.erase(context, line.find("}, ") + 3 - context);
        events.push_back(line.substr(line.find("] ") + 2));
    }
    return events;
}

class Lttng : public testing::Test {
protected:
    Lttng() {
        for (const char* name :
             {"application.c", "legacy.c", "legacy.h", "loader.c", "sample.c", "sample.h"}) {
            write_file(folder / name, read_file(source_path("tests/lttng/programs/") + name));
        }
    }

    Lines record(const Command& command, Command options = {}) {
        const std::string trace = folder / ("trace" + std::to_string(++recordings));
        options.insert(options.begin(), {"record", "-o", trace});
        options.emplace_back("--");
        options.insert(options.end(), command.begin(), command.end());
        recorded = run_braid(options);
        EXPECT_EQ(recorded.status, 0) << recorded.errors;
        return babeltrace_events(trace + "/events");
    }

    /// All but tracelog's, which name the source file as the compiler was given it.
    Lines record_providers(const std::string& program) {
        return record({program}, {"-e", "sample:*", "-e", "legacy:*", "-e", "lttng_ust_tracef:*"});
    }

    void expect_usual_events() {
        EXPECT_EQ(record_providers(folder / "a.out"), record_providers(built("provider-on-braid")));
    }

    void replace_in(const std::string& name, const std::string& from, const std::string& to) {
        std::string text = read_file(folder / name);
        for (std::size_t place = 0; (place = text.find(from, place)) != std::string::npos;
             place += to.size()) {
            text.replace(place, from.size(), to);
        }
        write_file(folder / name, text);
    }

    TemporaryFolder folder;
    Outcome recorded;
    int recordings = 0;
};

TEST_F(Lttng, GivesTheSameNamesLevelsAndValuesAsLttngUst) {
    const Outcome peer = record_with_lttng(folder, "*", {built("provider-on-lttng")});
    ASSERT_EQ(peer.status, 0) << peer.errors;
    const Lines expected = babeltrace_events(folder / "lttng");
    ASSERT_EQ(expected.size(), 18U);
    EXPECT_EQ(record({built("provider-on-braid")}), expected);

    // The binary describes its events as LTTng's own trace does.
    const Outcome ours = run_braid({"abi", "dump", built("provider-on-braid"), "-e", "sample:*"});
    const Outcome theirs = run_braid({"abi", "dump", folder / "lttng", "-e", "sample:*"});
    ASSERT_EQ(theirs.status, 0) << theirs.errors;
    EXPECT_EQ(ours.output.substr(ours.output.find("\"events")),
              theirs.output.substr(theirs.output.find("\"events")));
}

TEST_F(Lttng, LogLevelLeavesOutLessSevereEvents) {
    EXPECT_THAT(
        record({built("provider-on-braid")}, {"--loglevel", "TRACE_WARNING"}),
        ElementsAre(HasSubstr("sample:leave"), HasSubstr("legacy:request"), HasSubstr("LOGLEVEL_CRIT")));
    // An event without a level is DEBUG_LINE, and tracef is DEBUG.
    EXPECT_EQ(record({built("provider-on-braid")}, {"--loglevel", "debug_function"}).size(), 6U);
    EXPECT_EQ(record({built("provider-on-braid")}, {"--loglevel", "13"}).size(), 15U);
    EXPECT_EQ(run_braid({"record", "--loglevel", "loud", "--", "true"}).status, 2);
}

TEST_F(Lttng, RunsSilentlyWithoutARecorder) {
    const Outcome outcome = run({built("provider-on-braid")});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.output + outcome.errors, "");
}

TEST_F(Lttng, EveryFieldMacroHasItsOlderName) {
    replace_in("sample.h", "lttng_ust_field_", "ctf_");
    replace_in("application.c", "LTTNG_UST_TRACEPOINT_LOGLEVEL_", "TRACE_");
    compile(folder.path(), "gcc -std=gnu99 application.c legacy.c sample.c -lbraid-lttng -lbraid");
    expect_usual_events();
}

TEST_F(Lttng, CompilesAsOldCxxWithClang) {
    compile(
        folder.path(),
        "clang++-19 -std=c++11 -O2 -Wshadow -x c++ application.c legacy.c sample.c -lbraid-lttng -lbraid");
    expect_usual_events();
}

TEST_F(Lttng, LinksStaticallyWithProvidersInAnArchive) {
    compile(folder.path(), "clang-19 -O1 -ffunction-sections -fdata-sections -c legacy.c sample.c");
    ASSERT_EQ(run({"ar", "rc", folder / "providers.a", folder / "legacy.o", folder / "sample.o"}).status, 0);
    compile(folder.path(), "g++ -O2 -Wshadow -c -x c++ application.c");
    compile(folder.path(),
            "gcc -static -Wl,--gc-sections application.o providers.a -lbraid-lttng -lbraid -pthread");
    expect_usual_events();
}

TEST_F(Lttng, TakesProvidersFromALibrary) {
    compile(folder.path(),
            "gcc -O2 -flto -shared -fPIC -fvisibility=hidden legacy.c sample.c -o libproviders.so "
            "-lbraid-lttng -lbraid");
    compile(folder.path(), "gcc -O2 -flto -Wl,--as-needed application.c " + folder / "libproviders.so" +
                               " -lbraid-lttng -lbraid");
    expect_usual_events();
    EXPECT_THAT(run_braid({"list", folder / "libproviders.so"}).output,
                HasSubstr("side: enum(u8, left, right), path: str, start: sequence(char), half: f64"));
}

TEST_F(Lttng, FollowsAProviderThatIsLoadedAndUnloaded) {
    const std::string provider = build_path("lib/libloaded-provider.so");
    EXPECT_THAT(record({built("provider-loader")}), ElementsAre());
    EXPECT_THAT(record({built("provider-loader"), provider}),
                ElementsAre(HasSubstr("id = 1,"), HasSubstr("id = 3,")));
    EXPECT_EQ(record({"env", "LD_PRELOAD=" + provider, built("provider-loader")}).size(), 5U);
}

TEST_F(Lttng, RefusesAProviderWithOtherArguments) {
    replace_in("sample.h", "uint32_t, id, uint64_t, amount", "uint64_t, amount, uint32_t, id");
    compile(folder.path(), "gcc -shared -fPIC -DLOADED_LATER sample.c -o other.so -lbraid-lttng -lbraid");
    EXPECT_THAT(record({built("provider-loader"), folder / "other.so"}), ElementsAre());
    EXPECT_THAT(recorded.errors, HasSubstr("sample:pair stays off"));
}

TEST_F(Lttng, AnInstanceMayUseTheClassOfAnotherProvider) {
    write_file(folder / "other.h", R"(
        #define LTTNG_UST_TRACEPOINT_INCLUDE "other.h"
        #include <lttng/tracepoint.h>
        LTTNG_UST_TRACEPOINT_EVENT_INSTANCE(legacy, counted, other, closed, LTTNG_UST_TP_ARGS(long, count))
        #include <lttng/tracepoint-event.h>
    )");
    write_file(folder / "other.c", R"(
        #define LTTNG_UST_COMPAT_API_VERSION 1
        #define LTTNG_UST_TRACEPOINT_CREATE_PROBES
        #define LTTNG_UST_TRACEPOINT_DEFINE
        #include "other.h"
        static long tracepoint(long TP_ARGS) { return TP_ARGS; }
        int main(void) { lttng_ust_tracepoint(other, closed, tracepoint(16)); }
    )");
    compile(folder.path(), "gcc -shared -fPIC legacy.c -o liblegacy.so -lbraid-lttng -lbraid");
    compile(folder.path(), "gcc other.c " + folder / "liblegacy.so" + " -lbraid-lttng -lbraid");
    EXPECT_THAT(record({folder / "a.out"}), ElementsAre(HasSubstr("other:closed: { count = 0x10 }")));
    EXPECT_THAT(run_braid({"list", folder / "a.out"}).output, HasSubstr("described in another library"));
    EXPECT_EQ(run_braid({"abi", "dump", folder / "a.out"}).status, 2);
}

TEST_F(Lttng, TakesTemporariesIncompleteClassesAndNamesOfMacrosInCxx) {
    write_file(folder / "shop.h", R"(
        #define TRACEPOINT_INCLUDE "shop.h"
        #include <lttng/tracepoint.h>
        TRACEPOINT_EVENT(shop, paid, TP_ARGS(const Order&, order), TP_FIELDS(
            ctf_string(whole, Label(order).text)
            ctf_array_text(char, start, Label(order).text, 2)
            ctf_sequence_text(char, part, Label(order).text, size_t, 3)
            ctf_integer(int, errno, EPERM)
            ctf_integer(bool, linux, getpid() != 0)
            ctf_integer(int, CHOSEN, labels)))
        #include <lttng/tracepoint-event.h>
    )");
    write_file(folder / "shop.cpp", R"(
        struct Order;
        static int labels;
        static char letters[3][5] = {"cash", "card", "gift"};
        struct Label {
            explicit Label(const Order&) : text(letters[labels++]) {}
            ~Label() { *text = '!'; }
            char* text;
        };
        #define CHOSEN made
        #define TRACEPOINT_CREATE_PROBES
        #define TRACEPOINT_DEFINE
        #include "shop.h"
        struct Order {};
        int main() { tracepoint(shop, paid, Order()); }
    )");
    for (const std::string compiler : {"g++", "clang++-19"}) {
        compile(folder.path(), compiler + " -std=gnu++11 -O2 shop.cpp -lbraid-lttng -lbraid");
        EXPECT_THAT(
            record({folder / "a.out"}),
            ElementsAre(testing::AllOf(HasSubstr(R"(whole = "cash", start = "ca", )"),
                                       HasSubstr(R"(part = "gif", errno = 1, linux = 1, made = 3 })"))));
    }
    compile(folder.path(), "g++ -DTRACEPOINT_PROBE_DYNAMIC_LINKAGE -c shop.cpp");
}

TEST_F(Lttng, DisablingRemovesEverything) {
    compile(folder.path(), "gcc -DBRAID_DISABLE application.c legacy.c sample.c");
    EXPECT_THAT(record({folder / "a.out"}), ElementsAre());
}

TEST_F(Lttng, DescribesAProviderOfAnotherArchitecture) {
    if (!has_program("powerpc-linux-gnu-gcc")) GTEST_SKIP() << "there is no PowerPC compiler";
    compile(folder.path(), "powerpc-linux-gnu-gcc -O2 -c sample.c application.c");
    EXPECT_THAT(run_braid({"abi", "dump", folder / "sample.o", "-e", "sample:ten*"}).output,
                testing::AllOf(HasSubstr(R"j({"name": "c", "type": "i32"})j"), HasSubstr("array(char, 12)"),
                               HasSubstr(R"({"label": "busy; 50%, or more", "value": 1, "last": 99})")));
}

}  // namespace
}  // namespace braid::test
