#include "record/etm/lost_turns.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "base/append_bytes.hpp"

namespace braid::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// A word is a processor, its thread, and `s`tart, switch `i`n, switch `o`ut or `l`oad. Its place is its
/// time.
std::vector<std::uint64_t> losses_in(const std::string& words) {
    std::istringstream stream(words);
    std::string records;
    record::RecordOrigin origin;
    for (std::string word; stream >> word;) {
        ++origin.time;
        origin.processor = word[0] - '0';
        origin.thread = static_cast<unsigned char>(word[1]);
        std::string body;
        append_raw(body, origin);
        if (word[2] == 'l') {
            append_raw(records, record::AuxRecord{.size = 64, .origin = origin});
        } else {
            records += record::make_record(word[2] == 's' ? PERF_RECORD_ITRACE_START : PERF_RECORD_SWITCH,
                                           word[2] == 'o' ? PERF_RECORD_MISC_SWITCH_OUT : 0, body);
        }
    }
    record::LostTurns turns;
    turns.add(records);
    return turns.take(UINT64_MAX);
}

TEST(LostTurns, AThreadThatFoundTheSinkStoppedIsLost) {
    EXPECT_THAT(losses_in("0as 0ai 0ao 1bs 0al 1bi 1bo 0as 0ai 0ao 0al"), ElementsAre(7));
    EXPECT_THAT(losses_in("0as 0ai 0ao 1bs 0al 1bi 1bo 1bl"), IsEmpty());
}

TEST(LostTurns, TwoThatStopTogetherAreLostUnlessOneReadsTheSink) {
    EXPECT_THAT(losses_in("0as 0ai 1bs 1bi 0ao 1bo"), ElementsAre(6));
    EXPECT_THAT(losses_in("0as 0ai 1bs 1bi 0ao 1bo 0al"), IsEmpty());
}

TEST(LostTurns, TheTraceGoesOnWhenARelativeTakesOver) {
    EXPECT_THAT(losses_in("0as 0ai 1bs 1bi 0ao 1bo 1ci 1co 1cl"), IsEmpty());
}

}  // namespace
}  // namespace braid::test
