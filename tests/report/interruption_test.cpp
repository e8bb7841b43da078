#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "base/folder.hpp"
#include "script.hpp"

namespace braid::test {
namespace {

constexpr int status_of_ctrl_c = 128 + SIGINT;

/// A test may itself have been started in the background, where SIGINT is ignored.
Command interruptible(const std::string& redirection, const Command& arguments) {
    return Command{"sh", "-c", "exec env --default-signal=INT TERM=xterm \"$@\" " + redirection, "sh"} +
           braid_command(arguments);
}

/// A merge of ten million events, which no test reads to its end.
Command long_merge(Script& script) {
    for (std::int64_t time = 1; time <= 10'000; ++time) {
        script.add(time, {101}, "tick");
    }
    // A trace is read only once, so each is a folder of its own with links to the same files.
    const std::string trace = script.write();
    Command copies;
    while (copies.size() < 1000) {
        copies.push_back(script / ("copy-" + std::to_string(copies.size())));
        std::filesystem::copy(
            trace, copies.back(),
            std::filesystem::copy_options::recursive | std::filesystem::copy_options::create_hard_links);
    }
    return copies;
}

bool read_more(const Descriptor& source, std::string& text) {
    char piece[4096];
    const ssize_t size = read(source.get(), piece, sizeof piece);
    if (size > 0) text.append(piece, static_cast<std::size_t>(size));
    return size > 0;
}

TEST(Interruption, LongWorkShowsProgressOnATerminalAndErasesIt) {
    const TemporaryFolder folder;
    // Each waits for a trace that never comes.
    ASSERT_EQ(mkfifo((folder / "slow").c_str(), 0600), 0);
    const Descriptor writer(open((folder / "slow").c_str(), O_RDWR | O_CLOEXEC));
    for (const Command& command : {Command{"print", "-"},
                                   {"info", "-"},
                                   {"report", "-"},
                                   {"decode", "-", "--protocol", "itm"},
                                   {"export", "-", "--to", "ctf", "-o", folder / "out"}}) {
        const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
        if (!terminal || unlockpt(terminal.get()) != 0) GTEST_SKIP() << "there are no pseudo-terminals";
        Process process(interruptible("<" + folder / "slow" + " 2>" + ptsname(terminal.get()), command));
        std::string shown;
        ASSERT_TRUE(eventually([&] { return read_more(terminal, shown), shown.ends_with(" s\x1b[K"); }))
            << command[0];
        EXPECT_TRUE(shown.starts_with("\rbraid: reading, ")) << shown;
        kill(process.id(), SIGINT);
        EXPECT_EQ(process.wait().status, status_of_ctrl_c) << command[0];
        EXPECT_TRUE(eventually([&] { return read_more(terminal, shown), shown.ends_with("\r\x1b[K"); }))
            << shown;
    }
    EXPECT_EQ(list_folder(folder.path()).size(), 1);
}

TEST(Interruption, PrintStopsAfterAWholeLine) {
    Script script;
    ASSERT_EQ(mkfifo((script / "pipe").c_str(), 0600), 0);
    Process process(
        interruptible(">" + script / "pipe", Command{"print", "--format", "jsonl"} + long_merge(script)));
    const Descriptor pipe(open((script / "pipe").c_str(), O_RDONLY | O_CLOEXEC));
    std::string printed;
    ASSERT_TRUE(read_more(pipe, printed));
    kill(process.id(), SIGINT);
    while (read_more(pipe, printed)) {
    }
    const Outcome outcome = process.wait();
    EXPECT_EQ(outcome.status, status_of_ctrl_c);
    EXPECT_EQ(outcome.errors, "");
    EXPECT_TRUE(printed.ends_with("}}\n"));
    EXPECT_LT(printed.size(), 1 << 20);
}

TEST(Interruption, ExportRemovesWhatItHadWritten) {
    Script script;
    const Command traces = long_merge(script);
    ASSERT_EQ(mkdir((script / "out").c_str(), 0700), 0);
    for (const int signal : {SIGINT, SIGTERM}) {
        Process process(
            interruptible("", Command{"export", "--to", "ctf", "-o", script / "out/new"} + traces));
        ASSERT_TRUE(eventually([&] { return !list_folder(script / "out").empty(); }));
        kill(process.id(), signal);
        const Outcome outcome = process.wait();
        EXPECT_EQ(outcome.status, 128 + signal);
        EXPECT_EQ(outcome.errors, "");
        EXPECT_TRUE(list_folder(script / "out").empty());
    }
}

}  // namespace
}  // namespace braid::test
