#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "support/recording.hpp"

namespace braid::test {
namespace {

/// A recording of a random program, with random options.
struct RandomRecording : Recording {
    explicit RandomRecording(unsigned seed) {
        const Command options = seed % 2 == 0 ? Command{"--functions"} : Command{};
        const Outcome outcome = record(options, {build_path("tests/jobs/random-work"), std::to_string(seed)});
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
    }

    /// Overwrites some bytes in the largest stream.
    void damage(unsigned seed) const {
        std::filesystem::path largest;
        for (const auto& file : std::filesystem::recursive_directory_iterator(trace + "/events")) {
            if (file.path().filename().string().starts_with("stream") &&
                (largest.empty() || file.file_size() > file_size(largest)))
                largest = file;
        }
        std::string bytes = read_file(largest);
        std::mt19937 random(seed);
        for (int count = 0; count < 3; ++count) {
            bytes[random() % bytes.size()] = static_cast<char>(random());
        }
        write_file(largest, bytes);
    }

    /// All that a user would see.
    std::string answer(const Command& question) const {
        const Outcome outcome = run_braid(question + Command{trace});
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        return outcome.errors + outcome.output;
    }
};

/// Empty if there is none. GoogleTest would compare all the lines with each other.
std::string first_difference(std::string_view left, std::string_view right) {
    if (left == right) return "";
    const std::size_t place = std::ranges::mismatch(left, right).in1 - left.begin();
    const std::size_t from = place - std::min<std::size_t>(place, 300);
    return std::string(left.substr(from, 500)) + "\n--- and ---\n" + std::string(right.substr(from, 500));
}

class RandomTrace : public testing::TestWithParam<unsigned> {};

TEST_P(RandomTrace, ManyJobsSayWhatOneSays) {
    const RandomRecording recording(GetParam());
    if (GetParam() % 3 == 0) recording.damage(GetParam());
    for (const Command& question : std::initializer_list<Command>{
             {"print"},
             {"print", "--format", "jsonl", "--from", "300us"},
             {"print", "--format", "csv", "-e", "work:plain"},
             {"print", "--where", "id < 20 || word == \"tea\""},
             {"print", "--where", "$thread == \"w2\" && id < 50"},
             {"info", "--json"},
             {"report", "--json"},
             {"report", "--where", "id % 3 == 0"},
             {"export", "--to", "perfetto", "-o", "-"},
             {"export", "--to", "chrome", "-o", "-"},
             {"export", "--to", "chrome", "-o", "-", "--where", "$thread != \"w1\""},

             {"export", "--to", "folded", "-o", "-"},
         }) {
        const std::string alone = recording.answer(question + Command{"-j", "1"});
        EXPECT_EQ(first_difference(alone, recording.answer(question + Command{"-j", "5"})), "")
            << testing::PrintToString(question);
    }
}

/// A trace that is moved in time is read singly, and these answers have only relative times.
TEST_P(RandomTrace, BundlesSayWhatSingleEventsSay) {
    const RandomRecording recording(GetParam());
    std::vector<Command> filters{{},
                                 {"--where", "id < 20"},
                                 {"--where", "id % 2 == 0 || word == \"tea\""},
                                 {"--where", "$thread == \"w1\" && id < 100"},
                                 {"-e", "work:*", "--from", "100us", "--to", "2ms"}};
    if (GetParam() % 2 == 0)
        filters.push_back({"--where", "function == \"pass_job\" || function == \"work\""});
    for (const Command& filter : filters) {
        for (const Command& question : std::initializer_list<Command>{
                 {"print"},
                 {"report", "--slowest", "9"},
             }) {
            EXPECT_EQ(first_difference(
                          recording.answer(question + filter),
                          recording.answer(question + filter + Command{"--offset", recording.trace + "=1s"})),
                      "")
                << testing::PrintToString(question + filter);
        }
    }
    const Command folding{"export", "--to", "folded", "-o", "-"};
    EXPECT_EQ(first_difference(recording.answer(folding),
                               recording.answer(folding + Command{"--offset", recording.trace + "=1s"})),
              "");
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomTrace, testing::Range(1U, 9U));

}  // namespace
}  // namespace braid::test
