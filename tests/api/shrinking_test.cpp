#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <braid/timeline.hpp>

#include <csignal>

#include "base/mapping_watch.hpp"
#include "base/output.hpp"
#include "formats/ftrace/writer.hpp"
#include "formats/lttng0/sub_buffer.hpp"
#include "formats/perf/writer.hpp"
#include "support/ctf_sample.hpp"
#include "support/recording.hpp"
#include "symbols/elf_file.hpp"

namespace braid::test {
namespace {

struct ShrinkingTrace {
    std::string path;
    /// The file that holds its events.
    std::string file;
    std::string content;

    std::string complaint() const { return file + " shrank or was overwritten while it was being read"; }
};

class Shrinking : public testing::Test {
protected:
    /// One of each format, with many pages and batches.
    Shrinking() {
        const Kernel kernel({});
        CtfSample sample;
        sample.declare("tick", "u32 n;");
        std::string packets;
        PerfWriter perf({}, {PerfWriter::tracepoint(Kernel::mixed_id)});
        RingWriter ring({});
        SubBuffer events({}, false, 2);
        for (std::uint32_t n = 1; n <= 3000; ++n) {
            packets += sample.packet(n, sample.event(0, n, sample.number(n, 4)));
            perf.hit({n}, kernel.mixed(41, n, "path"));
            ring.add(n, kernel.mixed(41, n, "path"));
            events.event(3, 2 * n).number(n, 4);
        }
        sample.write(folder / "ctf", {});
        write_file(folder / "lttng/metadata_0", SubBuffer({}, false, 2).declare(3, "tick", "n %u").bytes());
        traces = {
            {folder / "ctf", folder / "ctf/stream", packets},
            {folder / "perf.data", folder / "perf.data", perf.file()},
            {folder / "trace.dat", folder / "trace.dat", TraceDat{{}, {{"", {ring.finish()}}}}.version_6()},
            {folder / "lttng", folder / "lttng/demo_0", events.bytes(6 * 4096)}};
        for (const ShrinkingTrace& trace : traces) {
            write_file(trace.file, trace.content);
        }
    }

    TemporaryFolder folder;
    std::vector<ShrinkingTrace> traces;
};

std::string error_in_reading(Timeline& timeline) {
    try {
        while (timeline.next()) {
        }
    } catch (const Error& error) {
        return error.what();
    }
    return "";
}

TEST_F(Shrinking, TheLibraryThrowsWhereverTheCutIs) {
    for (const ShrinkingTrace& trace : traces) {
        // The last cut lies within a page, and so raises no signal.
        for (const std::size_t size :
             {std::size_t{0}, trace.content.size() / 2, trace.content.find_last_not_of('\0')}) {
            for (const int events_before : {0, 1, 2000}) {
                write_file(trace.file, trace.content);
                Timeline timeline = Timeline::open(trace.path);
                Timeline bystander = Timeline::open(traces[&trace == &traces[0] ? 1 : 0].path);
                for (int count = 0; count < events_before; ++count) {
                    ASSERT_TRUE(timeline.next());
                }
                ASSERT_EQ(truncate(trace.file.c_str(), size), 0);
                EXPECT_TRUE(error_in_reading(timeline).starts_with(trace.complaint()))
                    << trace.file << " " << size;
                EXPECT_THROW(timeline.rewind(), Error);
                EXPECT_THROW(timeline.next(), Error);
                EXPECT_TRUE(timeline.found_damage());
                EXPECT_EQ(timeline.warnings(), std::vector<std::string>());
                EXPECT_EQ(error_in_reading(bystander), "");
            }
        }
        write_file(trace.file, trace.content);
    }
}

TEST_F(Shrinking, OverwritingIsNoticedButGrowingAndRemovingAreHarmless) {
    const ShrinkingTrace& trace = traces.front();
    Timeline overwritten = Timeline::open(trace.path);
    write_file(trace.file, trace.content.substr(54) + trace.content);
    EXPECT_TRUE(overwritten.found_damage());
    EXPECT_TRUE(error_in_reading(overwritten).starts_with(trace.complaint()));

    write_file(trace.file, trace.content);
    Timeline grown = Timeline::open(trace.path);
    write_all(Descriptor(open(trace.file.c_str(), O_WRONLY | O_APPEND)).get(), trace.content, trace.file);
    unlink(trace.file.c_str());
    EXPECT_EQ(error_in_reading(grown), "");
    EXPECT_FALSE(grown.found_damage());
}

TEST_F(Shrinking, EveryCommandFailsAndGivesNoResult) {
    const std::string pipe = folder / "pipe";
    ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
    const std::string second_trace = PerfWriter({}, {{}}).sample({1}, "").file();
    for (const ShrinkingTrace& trace : traces) {
        for (Command command :
             {Command{"print"}, {"info"}, {"report"}, {"export", "--to", "perfetto", "-o", folder / "out"}}) {
            write_file(trace.file, trace.content);
            command.insert(command.begin(), build_path("bin/braid"));
            command.insert(command.begin() + 2, {trace.path, pipe});
            Process braid(command);
            // This returns once braid has mapped the first trace, and waits for the second.
            Descriptor writer(open(pipe.c_str(), O_WRONLY | O_CLOEXEC));
            ASSERT_EQ(truncate(trace.file.c_str(), 5000), 0);
            write_all(writer.get(), second_trace, pipe);
            writer.close();
            const Outcome outcome = braid.wait();
            EXPECT_EQ(outcome.status, 1) << command[1];
            EXPECT_NE(outcome.errors.find("error: " + trace.complaint()), std::string::npos)
                << outcome.errors;
            EXPECT_EQ(outcome.output, "");
            EXPECT_NE(access((folder / "out").c_str(), F_OK), 0);
        }
    }
}

TEST_F(Shrinking, PrintEndsOnAWholeLine) {
    CtfSample sample;
    sample.declare("tick", "u32 n;");
    std::string packets;
    for (std::uint32_t n = 1; n <= 50'000; ++n) {
        packets += sample.packet(n, sample.event(0, n, sample.number(n, 4)));
    }
    for (const char* format : {"text", "jsonl", "csv"}) {
        // The full pipe holds braid up until the file is cut.
        const Outcome outcome =
            run({"bash", "-o", "pipefail", "-c",
                 R"("$0" print "$1" --format "$2" | { read -r; : > "$1"/stream-0; cat; })",
                 build_path("bin/braid"), sample.write(folder / "long", {packets}), format});
        EXPECT_EQ(outcome.status, 1);
        EXPECT_TRUE(outcome.output.ends_with('\n')) << format;
    }
}

TEST_F(Shrinking, TheViewerAnswersWithAnError) {
    const ShrinkingTrace& trace = traces.front();
    Process viewer({build_path("bin/braid"), "view", trace.path});
    ASSERT_TRUE(eventually([&] { return viewer.output_so_far().ends_with('\n'); }));
    const std::string address = split_lines(viewer.output_so_far()).front();
    const auto list_events = [&] {
        return run({"curl", "-sS", "--noproxy", "*", "-w", " %{http_code}",
                    address + "events?from=0&to=3000&skip=0"})
            .output;
    };
    ASSERT_TRUE(list_events().ends_with(" 200"));
    ASSERT_EQ(truncate(trace.file.c_str(), 0), 0);
    const std::string answer = list_events();
    EXPECT_TRUE(answer.starts_with(trace.complaint()) && answer.ends_with(" 500")) << answer;
}

TEST_F(Shrinking, DecodingFails) {
    std::string stimuli = from_hex("000000000080");
    while (stimuli.size() < (8 << 20)) {
        stimuli += "\1a";
    }
    const ShrinkingTrace capture{.file = folder / "swo.bin"};
    write_file(capture.file, stimuli);
    // The full pipe holds braid up until the file is cut.
    const Outcome outcome =
        run({"bash", "-o", "pipefail", "-c",
             R"("$0" decode "$1" --protocol itm --packets | { read -r; : > "$1"; cat > /dev/null; })",
             build_path("bin/braid"), capture.file});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_NE(outcome.errors.find(capture.complaint()), std::string::npos) << outcome.errors;
}

TEST_F(Shrinking, ABinaryIsWatchedToo) {
    write_file(folder / "program", read_file(build_path("bin/braid")));
    MappingWatch watch;
    EXPECT_THROW(watch.checked([&] {
        const symbols::ElfFile file(folder / "program");
        EXPECT_EQ(truncate(file.path().c_str(), 0), 0);
        return file.build_id();
    }),
                 Error);
}

/// Reads a page that the host itself has mapped and lost.
void fault_outside_the_library() {
    const Descriptor file(memfd_create("empty", 0));
    *static_cast<volatile char*>(mmap(nullptr, 1, PROT_READ, MAP_SHARED, file.get(), 0));
}

TEST_F(Shrinking, TheHostKeepsItsOwnBusErrors) {
    const ShrinkingTrace& trace = traces.front();
    const auto fault_after_a_cut = [&](void (*handler)(int)) {
        std::signal(SIGBUS, handler);
        Timeline::open(trace.path).next();
        if (std::signal(SIGBUS, handler) != handler) _exit(1);
        Timeline timeline = Timeline::open(trace.path);
        if (truncate(trace.file.c_str(), 0) != 0 || error_in_reading(timeline).empty()) _exit(2);
        write_file(trace.file, trace.content);
        std::fputs("survived", stderr);
        fault_outside_the_library();
    };
    EXPECT_EXIT(fault_after_a_cut([](int) { _exit(42); }), testing::ExitedWithCode(42), "survived");
    EXPECT_EXIT(fault_after_a_cut(SIG_DFL), testing::KilledBySignal(SIGBUS), "survived");
    EXPECT_EXIT(fault_after_a_cut(SIG_IGN), testing::KilledBySignal(SIGBUS), "survived");
}

}  // namespace
}  // namespace braid::test
