#include <gmock/gmock.h>

#include <filesystem>

#include "support/ctf_sample.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

class LinkedTraces : public testing::Test {
protected:
    void write_trace(const std::string& name) const {
        CtfSample sample;
        sample.declare("tick", "u8 n;");
        sample.write(folder / name, {sample.packet(1, sample.event(0, 2, "\1"))});
    }

    void add_link(const std::string& name, const std::string& target) const {
        std::filesystem::create_symlink(target, folder / name);
    }

    Outcome print(const Command& names) const {
        Command command = {"print", "--format", "jsonl"};
        for (const std::string& name : names) {
            command.push_back(folder / name);
        }
        return run_braid(command);
    }

    std::size_t count_events(const Command& names) const {
        const Outcome outcome = print(names);
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        return split_lines(outcome.output).size();
    }

    TemporaryFolder folder;
};

TEST_F(LinkedTraces, AreFollowedButNotInCircles) {
    for (const char* name : {"runs/1", "elsewhere/2", "unrelated"}) {
        write_trace(name);
    }
    add_link("runs/more", "../elsewhere");
    add_link("elsewhere/back", "../runs");
    add_link("runs/here", ".");
    add_link("runs/up", "..");
    add_link("runs/1/up", "../..");
    add_link("runs/gone", "nothing");
    add_link("runs/itself", "itself");
    EXPECT_EQ(count_events({"runs"}), 2U);
    EXPECT_THAT(print({"runs"}).errors,
                testing::HasSubstr("runs/gone is skipped: it is a link that leads nowhere"));
}

TEST_F(LinkedTraces, AreReadOnceUnderAnyNames) {
    write_trace("runs/1");
    add_link("runs/latest", "1");
    for (const Command& names : {Command{"runs"},
                                 {"runs/1", "runs/latest"},
                                 {"runs/1", "runs"},
                                 {"runs", "runs/1/metadata"},
                                 {"runs", "runs/."}}) {
        EXPECT_EQ(count_events(names), 1U) << names.back();
    }
    write_file(folder / "runs/notes/text", "no trace");
    EXPECT_THAT(print({"runs", "runs/notes"}).errors, testing::HasSubstr("is not a trace"));
}

TEST_F(LinkedTraces, ARecordingAndItsPartsAreReadOnce) {
    ASSERT_EQ(
        run_braid({"record", "-o", folder / "one", "--", build_path("examples/shop/example-shop")}).status,
        0);
    add_link("latest", "one");
    const std::size_t events = count_events({"one"});
    EXPECT_EQ(count_events({"latest", "one", "one/events", "."}), events);
    EXPECT_EQ(count_events({"."}), events);
    EXPECT_EQ(count_events({"one/events", "one"}), events);
}

TEST_F(LinkedTraces, FilesAndSnapshotsAreReadOnce) {
    SKIP_WITHOUT_CORPUS();
    add_link("a.dat", corpus_path("ftrace/raw_trace.dat"));
    add_link("b.dat", "a.dat");
    EXPECT_EQ(count_events({"a.dat", ".", "b.dat"}), count_events({"a.dat"}));
    add_link("snapshot", corpus_path("coresight/trace_cov_a15"));
    EXPECT_EQ(count_events({"snapshot/snapshot.ini", "snapshot"}), count_events({"snapshot"}));
}

}  // namespace
}  // namespace braid::test
