#include "record/write_behind.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/descriptor.hpp"
#include "base/mapped_file.hpp"
#include "support/recording.hpp"

namespace braid::test {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t round_size = 9 << 20;

std::size_t cached_bytes(const std::string& path) {
    const MappedFile file(path);
    const auto page = static_cast<std::size_t>(getpagesize());
    std::vector<unsigned char> pages((file.bytes().size() + page - 1) / page);
    EXPECT_EQ(mincore(const_cast<std::uint8_t*>(file.bytes().data()), file.bytes().size(), pages.data()), 0);
    return page * std::ranges::count_if(pages, [](unsigned char state) { return state & 1; });
}

/// A drain whose rounds take as long as the test says.
struct WriteBehindTest : testing::Test {
    /// Returns the path of its one stream.
    std::string start_trace() {
        const std::string trace = folder + "/events/" + std::to_string(ledger->trace++);
        std::filesystem::create_directories(trace);
        write_file(trace + "/stream-0", content);
        ledger->stream_count = recording::first_event_stream + 1;
        ledger->streams[recording::first_event_stream].size = 0;
        return trace + "/stream-0";
    }

    /// Only the ledger grows.
    void drain(int rounds, std::chrono::nanoseconds pause, std::chrono::nanoseconds work) {
        for (int round = 0; round < rounds; ++round) {
            ledger->streams[recording::first_event_stream].size += round_size;
            ledger->bytes += round_size;
            now += (pause + work).count();
            behind.note_round(now - work.count(), now);
        }
    }

    const TemporaryFolder scratch;
    const std::string folder = scratch.path();
    const std::string content = std::string(round_size, 'x');
    const std::unique_ptr<recording::Ledger> ledger = std::make_unique<recording::Ledger>();
    record::WriteBehind behind{*ledger, folder.c_str()};
    std::uint64_t now = recording::steady_time();
};

}  // namespace

TEST_F(WriteBehindTest, StartsOnlyWhenSlowRoundsKeepTheDrainBusy) {
    start_trace();
    drain(9, 0ms, 5ms);
    drain(9, 1000ms, 50ms);
    drain(3, 10ms, 50ms);
    drain(1, 0ms, 5ms);
    drain(3, 10ms, 50ms);
    EXPECT_FALSE(behind.is_needed());
    drain(1, 10ms, 50ms);
    EXPECT_TRUE(behind.is_needed());
    drain(9, 1000ms, 5ms);
    EXPECT_TRUE(behind.is_needed());
}

TEST_F(WriteBehindTest, DropsEachTraceFromTheCacheAndKeepsItsBytes) {
    const std::string control = start_trace();
    const Descriptor file(open(control.c_str(), O_RDONLY | O_CLOEXEC));
    fdatasync(file.get());
    posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
    if (cached_bytes(control) > round_size / 2) GTEST_SKIP() << "this file system stays in memory";

    for (int trace = 0; trace < 2; ++trace) {
        const std::string stream = start_trace();
        EXPECT_TRUE(eventually([&] {
            drain(1, 0ms, 50ms);
            return cached_bytes(stream) < round_size / 2;
        }));
        EXPECT_TRUE(read_file(stream) == content);
    }
}

}  // namespace braid::test
