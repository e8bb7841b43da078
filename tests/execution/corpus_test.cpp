#include <gmock/gmock.h>

#include "base/folder.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace braid::test {
namespace {

using testing::HasSubstr;

TEST(RealInstructionTrace, OpensEveryAndroidCapture) {
    SKIP_WITHOUT_CORPUS();
    const std::vector<FolderEntry> files = list_folder(corpus_path("perf-etm"));
    EXPECT_EQ(files.size(), 10U);
    for (const FolderEntry& file : files) {
        const bool has_trace = file.name != "perf_with_missing_aux_data.data";
        const Outcome packets = run_braid({"decode", file.path, "--packets", "--strict"});
        EXPECT_EQ(packets.status, has_trace ? 0 : 1) << file.name << packets.errors;
        EXPECT_EQ(packets.output.find("trace_info") != std::string::npos, has_trace) << file.name;
        const Outcome summary = run_braid({"decode", file.path, "--format", "summary"});
        EXPECT_EQ(summary.status, 0) << file.name;
        EXPECT_THAT(summary.errors, HasSubstr(has_trace ? "% of the trace" : "made but not saved"))
            << file.name;
        EXPECT_THAT(summary.errors, HasSubstr(": missing ")) << file.name;
    }
    EXPECT_THAT(
        run_braid({"print", corpus_path("perf-etm/perf_with_unformatted_trace.data")}).errors,
        HasSubstr("missing /data/local/tmp/etm_test_loop (build ID 0c9a20bf9c009d0e4e8bbf9fad0300ae"));
}

TEST(RealInstructionTrace, PutsSnapshotsOnTheTimeline) {
    SKIP_WITHOUT_CORPUS();
    const auto count = [](const Command& command, std::string_view word) {
        return std::ranges::count_if(split_lines(run_braid(command).output),
                                     [&](auto& line) { return line.find(word) != line.npos; });
    };
    for (const auto& [name, event] :
         {std::pair("stm_only", "stm:message"), {"itm_only_raw", "itm:message"}}) {
        const std::string path = corpus_path(std::string("coresight/") + name);
        EXPECT_GT(count({"print", path}, event), 0);
        EXPECT_EQ(count({"print", path, "-e", event}, event), count({"decode", path}, " message"));
    }
    const Command print = {"print", corpus_path("coresight/TC2"), "--format", "jsonl"};
    EXPECT_GT(count(print, "braid:call:begin"), 100);
    EXPECT_EQ(count(print, "braid:call:begin"), count(print, "braid:call:end"));
}

}  // namespace
}  // namespace braid::test
