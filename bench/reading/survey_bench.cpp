// Every way to read, on every shape of trace, beside the time to read the bytes. It shows the worst gaps.

#include "base/error.hpp"
#include "reading/workloads.hpp"
#include "support/comparison.hpp"
#include "support/recording.hpp"
#include "support/timing.hpp"

namespace braid::bench {
namespace {

using test::Command;
using test::operator+;

struct Shape {
    std::string name;
    std::function<std::string()> trace;
};

Shape recorded(const std::string& name, const Command& work) {
    return {name, [=] { return work_recording(work); }};
}

Shape from_corpus(const std::string& name, const std::string& path) {
    return {name, [=] {
                if (test::corpus_path(path).empty()) throw Error("BRAID_CORPUS is not set");
                return test::corpus_path(path);
            }};
}

/// The trace's path follows the command, which may write to `out` in its working folder.
using Way = std::pair<std::string, Command>;

std::vector<Way> ways_to_read() {
    const Command braid{test::build_path("bin/braid")};
    std::vector<Way> ways{
        {"info", braid + Command{"info"}},
        {"text", braid + Command{"print"}},
        {"jsonl", braid + Command{"print", "--format", "jsonl"}},
        {"where time", braid + Command{"print", "--where", "$time % 1000003 == 0"}},
        {"where thread", braid + Command{"print", "--where", "$thread == \"absent\""}},
        {"report", braid + Command{"report"}},
        {"C", {test::build_path("bench/reading/sum-field-c")}},
        {"C++", {test::build_path("bench/reading/sum-field-cpp")}},
    };
    for (const char* format : {"perfetto", "chrome", "folded"}) {
        ways.emplace_back(format, braid + Command{"export", "--to", format, "-o", "-"});
    }
    for (const char* format : {"ctf", "parquet"}) {
        ways.emplace_back(format, braid + Command{"export", "--to", format, "-o", "out"});
    }
    return ways;
}

double seconds_to_read(const Command& way, const std::string& trace) {
    const test::TemporaryFolder folder;
    return process_seconds(Command{"env", "-C", folder.path()} + way + Command{trace});
}

Measurement survey(const Command& way, const std::string& trace) {
    const double scale = 1e9 / static_cast<double>(test::info_number(trace, "events"));
    return {scale * seconds_to_read(way, trace),
            scale * process_seconds({"find", trace, "-type", "f", "-exec", "cksum", "{}", "+"})};
}

struct SurveyRows {
    SurveyRows(std::initializer_list<Shape> shapes) {
        for (const Shape& shape : shapes) {
            for (const Way& way : ways_to_read()) {
                const Row row({"survey/" + shape.name + "/" + way.first, "ns/event", "cksum", Goal::report, 0,
                               3, [=] { return survey(way.second, shape.trace()); }});
            }
        }
        for (const Way& way : ways_to_read()) {
            const Row row({"survey/a few events/" + way.first, "ms", "", Goal::at_most, 10, 21, [=] {
                               return Measurement{1000 * seconds_to_read(way.second, spans_recording(20))};
                           }});
        }
    }
};

const SurveyRows survey_rows{
    recorded("spans", {"requests", "4000000", "4"}),
    recorded("2,000 threads", {"requests", "4000000", "2000"}),
    recorded("2,000 processes", {"requests", "1000000", "1", "2000"}),
    recorded("mixed", {"mixed", "4000000", "4"}),
    recorded("calls", {"calls", "4000000", "2"}),
    {"samples", sampled_perf_data},
    from_corpus("LTTng", "ctf1/many-threads"),
};

}  // namespace
}  // namespace braid::bench
