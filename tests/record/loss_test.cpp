#include <csignal>

#include "record/served.hpp"

namespace braid::test {

using testing::HasSubstr;

TEST(Loss, RecordedPlusLostIsEmittedAndEveryOutputShowsIt) {
    Served served;
    Process recorder(served.command({"--buffer-size", "256K", "-e", "test:*"}, served.server()));
    served.order(recorder, "t");
    kill(recorder.id(), SIGSTOP);
    served.order(recorder, std::string(50, 't'));
    kill(recorder.id(), SIGCONT);
    served.control({"status"});
    served.order(recorder, "tq");
    const Outcome outcome = recorder.wait();

    const std::uint64_t lost = info_number(served.trace, "lost");
    EXPECT_GT(lost, 25000U);
    EXPECT_EQ(count_ticks(served.trace, false) + lost, 52001U);
    EXPECT_EQ(print_events(served.trace, "test:tick").back().number("sequence"), 51999);
    EXPECT_EQ(print_events(served.trace, "braid:lost").front().thread,
              static_cast<std::int64_t>(reported(outcome.output, "ready")));
    EXPECT_THAT(outcome.errors, testing::ContainsRegex("[0-9] lost .*--block"));
    for (const char* format : {"text", "jsonl", "csv"}) {
        EXPECT_THAT(run_braid({"print", "--format", format, "--where", "sequence == 1", served.trace}).output,
                    HasSubstr("braid:lost"));
    }
    EXPECT_THAT(run({"babeltrace2", "-o", "dummy", served.trace}).status, 0);
    EXPECT_THAT(run({"babeltrace2", served.trace}).errors,
                HasSubstr("Tracer discarded " + std::to_string(lost) + " events"));
}

TEST(Loss, IsExactWhenManyThreadsOverloadThePool) {
    const Recording recording;
    const Outcome outcome =
        recording.record({"--drop", "--buffer-size", "256K"}, {program("scenarios"), "live", "16", "200000"});
    EXPECT_EQ(info_number(recording.trace, "events") + info_number(recording.trace, "lost"),
              reported(outcome.output));
}

TEST(Loss, BlockingWaitsEvenForAStoppedRecorder) {
    Served served;
    Process recorder(served.command({"--block", "--buffer-size", "256K"}, served.server()));
    served.order(recorder, "t");
    kill(recorder.id(), SIGSTOP);
    std::ofstream(served.commands, std::ios::app) << std::string(50, 't');
    usleep(300000);
    EXPECT_THAT(recorder.output_so_far(), testing::Not(HasSubstr("done 51")));
    kill(recorder.id(), SIGCONT);
    served.given += 50;
    served.order(recorder, "q");
    recorder.wait();
    EXPECT_EQ(count_ticks(served.trace), 51001U);
}

TEST(Loss, AFullDiskKeepsWhatFitsAndCountsTheRest) {
    const Recording recording;
    const Command private_disk{
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        R"(mkdir "$0" && mount -t tmpfs -o size=1M disk "$0" && "$@" && cp -r "$0" "$0.copy")",
        recording.trace};
    if (run({"unshare", "--map-root-user", "--mount", "true"}).status != 0)
        GTEST_SKIP() << "needs a mount namespace";
    const Outcome outcome =
        run(private_disk + recording.command({"--block"}, {program("scenarios"), "ticks", "0", "500000"}));
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_EQ(outcome.output, "emitted 500000\n");
    EXPECT_THAT(split_lines(outcome.errors),
                testing::Contains(HasSubstr("No space left on device")).Times(1));

    const std::string copy = recording.trace + ".copy";
    const std::uint64_t kept = count_ticks(copy, false);
    EXPECT_GT(kept, 20000U);
    EXPECT_EQ(kept + info_number(copy, "lost"), 500000U);
    require_babeltrace_agrees(copy);
}

TEST(Loss, WithoutSharedMemoryThePoolLiesInTheFolder) {
    const Recording recording;
    if (run({"unshare", "--map-root-user", "--mount", "true"}).status != 0)
        GTEST_SKIP() << "needs a mount namespace";
    const Command tiny{"unshare", "--map-root-user",
                       "--mount", "sh",
                       "-c",      R"(mount -t tmpfs -o size=64K shm /dev/shm && exec "$@")",
                       "sh"};
    run(tiny + recording.command({"--buffer-size", "1M"}, {program("scenarios"), "ticks", "0", "500"}));
    EXPECT_EQ(count_ticks(recording.trace), 500U);
}

}  // namespace braid::test
