// Every rule, in both directions, between two real binaries.

#include <gmock/gmock.h>

#include "support/compiler.hpp"
#include "support/files.hpp"

namespace braid::test {
namespace {

struct Rule {
    std::string event;
    /// Each is the fields of a stable event; or, after a `!`, of an ordinary one; or `-` for no event.
    std::string first;
    std::string second;
    /// The breaks, after the event's name.
    std::vector<std::string> forwards;
    std::vector<std::string> backwards;
};

const Rule rules[] = {
    {"same", "(u32, a), (str, b)", "(u32, a), (str, b)", {}, {}},
    {"appended", "(u32, a)", "(u32, a), (u64, b)", {}, {"field b: removed (it was u64)"}},
    {"gone", "(u16, only)", "-", {"removed"}, {}},
    {"inserted",
     "(u32, a), (u32, c)",
     "(u32, a), (u8, b), (u32, c)",
     {"field c: reordered (b was inserted before it, not appended)"},
     {"field b: removed (it was u8)"}},
    {"renamed",
     "(u32, a), (u32, b)",
     "(u32, z), (u32, b)",
     {"field a: renamed (to z)"},
     {"field z: renamed (to a)"}},
    {"swapped",
     "(u32, a), (u32, b)",
     "(u32, b), (u32, a)",
     {"field b: reordered (it now comes before a)"},
     {"field a: reordered (it now comes before b)"}},
    {"widened",
     "(u32, a)",
     "(u64, a)",
     {"field a: resized (from u32 to u64)"},
     {"field a: resized (from u64 to u32)"}},
    {"longer",
     "(array(u8, 4), a)",
     "(array(u8, 6), a)",
     {"field a: resized (from array(u8, 4) to array(u8, 6))"},
     {"field a: resized (from array(u8, 6) to array(u8, 4))"}},
    {"sign",
     "(u32, a)",
     "(i32, a)",
     {"field a: retyped (from u32 to i32)"},
     {"field a: retyped (from i32 to u32)"}},
    {"real",
     "(u64, a)",
     "(f64, a)",
     {"field a: retyped (from u64 to f64)"},
     {"field a: retyped (from f64 to u64)"}},
    {"flag",
     "(u8, a)",
     "(bool, a)",
     {"field a: retyped (from u8 to bool)"},
     {"field a: retyped (from bool to u8)"}},
    {"text",
     "(str, a)",
     "(bytes, a)",
     {"field a: retyped (from str to sequence(u8))"},
     {"field a: retyped (from sequence(u8) to str)"}},
    {"word",
     "(native(ptr), a)",
     "(native(ulong), a)",
     {"field a: retyped (from ptr to ulong)"},
     {"field a: retyped (from ulong to ptr)"}},
    {"revalued",
     "(enum(i8, fixed, moving), a)",
     "(enum(i8, fixed, moving), a)",
     {"field a: enumerator changed (moving was 1 and is now -2)"},
     {"field a: enumerator changed (moving was -2 and is now 1)"}},
    {"extended",
     "(enum(u8, fixed), a)",
     "(enum(u8, extra, fixed), a)",
     {},
     {"field a: enumerator removed (extra was 9)"}},
    {"withdrawn",
     "(u32, a)",
     "!(u32, a)",
     {"promise withdrawn (it is no longer declared with BRAID_EVENT_ABI)"},
     {}},
    {"unpromised", "!(u32, a)", "!(u8, a)", {}, {}},
    {"early", "(f32, rare)", "-", {"renamed (it seems to be t:late now)"}, {}},
    {"late", "-", "(f32, rare)", {}, {"renamed (it seems to be t:early now)"}},
};

void build_version(const TemporaryFolder& folder, const std::string& name, std::string Rule::* side,
                   int moving) {
    std::string source =
        "#include <braid/trace.h>\nenum { fixed, extra = 9, moving = " + std::to_string(moving) + " };\n";
    for (const Rule& rule : rules) {
        const bool ordinary = (rule.*side).starts_with('!');
        if (rule.*side == "-") continue;
        source += (ordinary ? "BRAID_EVENT(t, " : "BRAID_EVENT_ABI(t, ") + rule.event + ", " +
                  (rule.*side).substr(ordinary) + ");\n";
    }
    write_file(folder / "events.c", source);
    compile(folder.path(), "gcc -s -shared -fPIC events.c -lbraid -o " + name);
    ASSERT_EQ(run_braid({"abi", "dump", folder / name, "-o", folder / (name + ".json")}).status, 0);
}

void expect_breaks(const std::string& older, const std::string& newer,
                   std::vector<std::string> Rule::* direction) {
    const Outcome outcome = run_braid({"abi", "check", older, newer});
    EXPECT_EQ(outcome.status, 1) << outcome.errors;
    for (const Rule& rule : rules) {
        const std::string prefix = "t:" + rule.event + ": ";
        std::vector<std::string> found;
        for (const std::string& line : split_lines(outcome.output)) {
            if (line.starts_with(prefix)) found.push_back(line.substr(prefix.size()));
        }
        EXPECT_EQ(found, rule.*direction) << rule.event << " from " << older << " to " << newer;
    }
}

TEST(AbiRules, HoldInBothDirections) {
    const TemporaryFolder folder;
    build_version(folder, "first", &Rule::first, 1);
    build_version(folder, "second", &Rule::second, -2);
    const std::string first = folder / "first";
    const std::string second = folder / "second";
    for (const char* suffix : {"", ".json"}) {
        expect_breaks(first + suffix, second, &Rule::forwards);
        expect_breaks(second, first + suffix, &Rule::backwards);
    }
    for (const Rule& rule : rules) {
        if (rule.first == "-") continue;
        EXPECT_EQ(run_braid({"abi", "check", first, second, "-e", "t:" + rule.event}).status,
                  !rule.forwards.empty())
            << rule.event;
    }

    EXPECT_EQ(run_braid({"abi", "check", first, first}).output, "compatible: 17 stable events checked\n");
    EXPECT_EQ(
        run_braid({"abi", "check", "--all", first, second, "-e", "t:unpromised", "-e", "t:withdrawn"}).output,
        "t:unpromised: field a: resized (from u32 to u8)\nincompatible, 1 break: 2 events checked\n");
    EXPECT_THAT(run_braid({"abi", "check", first, second, "-e", "t:unpromised"}).errors,
                testing::HasSubstr("nothing was checked"));
}

TEST(AbiRules, EachLayoutOfOneNameMustContinueAnOlderOne) {
    const TemporaryFolder folder;
    const auto dump = [&](const std::string& name, const std::vector<std::string>& types) {
        std::string events;
        for (const std::string& type : types) {
            events += std::string(events.empty() ? "" : ",") +
                      R"({"name": "t:e", "stable": true, "fields": [{"name": "a", "type": ")" + type +
                      "\"}]}";
        }
        write_file(folder / name, R"({"braid_abi": 1, "events": [)" + events + "]}");
        return folder / name;
    };
    const std::string one = dump("one", {"u8"});
    const std::string both = dump("both", {"u8", "str"});
    EXPECT_EQ(run_braid({"abi", "check", both, both}).status, 0);
    EXPECT_EQ(run_braid({"abi", "check", one, both}).status, 1);
    EXPECT_EQ(run_braid({"abi", "check", both, one}).status, 1);
}

TEST(AbiRules, AMachineWordDrawsAWarningUntilAcknowledged) {
    const TemporaryFolder folder;
    write_file(folder / "words.c", R"(#include <braid/trace.h>
        BRAID_EVENT(t, ordinary, (long, a), (ptr, b));
        BRAID_EVENT_ABI(t, accepted, (native(long), a), (native(array(ptr, 2)), b), (sequence(native(ulong)), c));
        BRAID_EVENT_ABI(t, first, (u32, a), (long, b));
        BRAID_EVENT_ABI(t, second, (ptr, a));
        BRAID_EVENT_ABI(t, third, (array(ulong, 2), a));
    )");
    for (const std::string compiler :
         {"gcc", "g++ -std=c++17 -x c++", "clang-19", "clang++-19 -std=c++17 -x c++"}) {
        const Outcome outcome = try_compile(folder.path(), compiler + " -Wno-error -fsyntax-only -c words.c");
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        EXPECT_EQ(std::ranges::count_if(split_lines(outcome.errors),
                                        [](const std::string& line) {
                                            return line.find("warning: braid: a stable") != std::string::npos;
                                        }),
                  3)
            << compiler << outcome.errors;
    }
}

}  // namespace
}  // namespace braid::test
