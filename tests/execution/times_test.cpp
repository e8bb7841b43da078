// The times of instruction trace.

#include "execution/fixture.hpp"

namespace braid::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;

TEST_F(InstructionTrace, LabelsItsTimes) {
    // Four instructions share 400 ns, and the time after the system call is spent in it.
    const std::string words =
        "sync on:main time:2000 EE >main_1 E time:2800 >handler E >main_2 svc:main_3 time:2810 on:leaf E "
        "time:9000";
    const auto ended = [&](EtmFile file, std::string_view trace) {
        file.time = 3'000'000;
        return file.trace_words(trace);
    };
    EXPECT_THAT(begins(ended(timed(), words)),
                ElementsAre("main 2001000 exact", "leaf 2001100 interpolated", "handler 2001400 exact",
                            "leaf 2004498 interpolated"));
    const auto unaligned =
        AllOf(testing::SizeIs(testing::Ge(2U)), testing::Each(testing::EndsWith(" unaligned")));
    EXPECT_THAT(begins(ended(timed(3), words)), unaligned) << "the physical counter";
    EXPECT_THAT(begins(ended(started(), whole_main)), unaligned);
    EXPECT_THAT(begins(ended(started({.per_thread = true}), whole_main)),
                ElementsAre("main 0 unaligned", "leaf 1 unaligned", "leaf 4 unaligned"));
    EXPECT_THAT(begins(ended(timed(), words), {"--no-calls"}), testing::IsEmpty());
}

TEST_F(InstructionTrace, FollowsAThreadAcrossProcessorsByTimestamps) {
    for (const std::uint64_t timestamp_source : {1, 3}) {
        EtmFile file = timed(timestamp_source);
        file.time = 3'000'000;
        file.trace_words(
            "sync on:main time:100 E svc:leaf time:110 on:handler time:300 E >main_2 svc:main_3 time:310");
        file.cpu = 1;
        file.trace_words("sync on:leaf time:200 E >main_1 E >handler svc:handler time:210");
        EXPECT_EQ(calls(file), "100: main(leaf() handler())") << timestamp_source;
    }
}

TEST_F(InstructionTrace, RoughTimesDoNotInterleaveTheTurnsOfAThread) {
    EtmFile file = timed(3);
    file.time = 3'000'000;
    file.trace_words("sync on:main time:100 EE time:200 >main_1 E time:400 >handler svc:handler time:410");
    file.cpu = 1;
    file.trace_words("sync on:handler time:300 E >main_2 svc:main_3 time:500");
    std::vector<std::string> functions;
    for (const std::string& begin : begins(file)) {
        functions.push_back(begin.substr(0, begin.find(' ')));
    }
    EXPECT_THAT(functions, ElementsAre("main", "leaf", "handler"));
    EXPECT_EQ(calls(file), "100: main(leaf() handler())");
}

TEST_F(InstructionTrace, DecodesOnlyTheWindow) {
    std::string trace;
    for (int round = 1; round <= 3000; ++round) {
        // A bad packet, which a later window never meets.
        if (round == 1000) trace += std::string("\0\x42", 2);
        trace += etm4("sync in:spin time:" + std::to_string(round * 200) +
                      " EE >spin_1 E EE >spin_1 E EE >spin_1 E EE >spin_1 E");
    }
    EtmFile file = timed();
    file.time = 3'000'000;
    file.trace(framed(0x10, trace));
    const Command window = {"--from", "@2280000", "--to", "@2280100"};
    const std::vector<std::string> expected = {"leaf 2280006 interpolated", "leaf 2280031 interpolated",
                                               "leaf 2280056 interpolated", "leaf 2280081 interpolated"};
    EXPECT_EQ(begins(file, window), expected);
    EXPECT_EQ(calls(file, window), "100: spin(leaf() leaf() leaf() leaf())");

    const auto meets_damage = [&](const std::string& from) {
        return braid("decode", file, {"--calls", "--from", from, "--strict"}).status;
    };
    EXPECT_EQ(meets_damage("@2000000"), 1);
    EXPECT_EQ(meets_damage("@2280000"), 0);
    const Outcome early = braid("decode", file, {"--calls", "--to", "@2090000", "--strict"});
    EXPECT_EQ(early.status, 0) << early.errors;
}

}  // namespace
}  // namespace braid::test
