#include "record/retention.hpp"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/files.hpp"
#include "support/files.hpp"

namespace braid::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr std::size_t piece_size = 64 << 10;

void write_piece(const std::filesystem::path& path, std::chrono::seconds age) {
    std::filesystem::create_directories(path.parent_path());
    write_file(path, std::string(piece_size, 'x'));
    std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now() - age);
}

void write_traces(const TemporaryFolder& folder, std::initializer_list<std::chrono::seconds> ages) {
    unsigned number = 0;
    for (const std::chrono::seconds age : ages) {
        write_piece(folder / ("events/" + std::to_string(number++) + "/stream-clock"), age);
    }
}

}  // namespace

TEST(Retention, DeletesTheOldestOfEitherSource) {
    const TemporaryFolder folder;
    write_traces(folder, {500s, 300s, 100s, 0s});
    write_piece(folder / "perf.data.0", 400s);
    write_piece(folder / "perf.data.1", 200s);
    record::Retention retention;
    retention.trim(folder.path(), 7 * piece_size, 0);
    EXPECT_FALSE(retention.has_deleted());
    retention.trim(folder.path(), 4 * piece_size, piece_size / 2);
    EXPECT_TRUE(retention.has_deleted());
    EXPECT_THAT(list_numbered(folder / "events"), ElementsAre(2, 3));
    EXPECT_THAT(list_numbered(folder.path(), "perf.data."), ElementsAre(1));
}

TEST(Retention, KeepsTheLatestAfterTheDateWasSetBack) {
    const TemporaryFolder folder;
    write_traces(folder, {-3600s, -3601s, 2s, 1s, 0s});
    record::Retention().trim(folder.path(), 4 * piece_size, piece_size / 2);
    EXPECT_THAT(list_numbered(folder / "events"), ElementsAre(2, 3, 4));
}

}  // namespace braid::test
