#pragma once

#include <gmock/gmock.h>

#include "capture.hpp"

namespace braid::test {

/// main calls leaf, and then whatever comes next.
inline const std::string opening = "sync on:main EE >main_1 E ";
inline const std::string whole_main = opening + ">leaf E >main_2 svc:main_3";
inline const std::string main_calls = "100: main(leaf() leaf())";
constexpr std::uint64_t with_timestamps = 0x840;

class InstructionTrace : public testing::Test {
protected:
    void SetUp() override {
        if (!has_flow_programs()) GTEST_SKIP() << "needs aarch64-linux-gnu-gcc";
    }

    Outcome braid(const std::string& verb, const EtmFile& file, const Command& options = {}) const {
        write_file(folder / "perf.data", file.bytes);
        Command command = {verb, folder / "perf.data"};
        command.insert(command.end(), options.begin(), options.end());
        return run_braid(command);
    }

    std::string calls(const EtmFile& file, Command options = {}) {
        options.insert(options.end(), {"--calls", "--format", "jsonl"});
        const Outcome outcome = braid("decode", file, options);
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        errors = outcome.errors;
        return show_calls(outcome.output);
    }

    /// `leaf 2000 exact` for each call that begins on the timeline.
    std::vector<std::string> begins(const EtmFile& file, Command options = {}) const {
        options.insert(options.end(), {"--format", "jsonl", "-e", "braid:call:begin"});
        std::vector<std::string> found;
        for (const std::string& line : split_lines(braid("print", file, options).output)) {
            found.push_back(json_field(line, "function") + " " + json_field(line, "time") + " " +
                            json_field(line, "timing"));
        }
        return found;
    }

    static EtmFile started(const EtmFile::Options& options = {}) { return EtmFile(options).start(); }

    /// A tick is half a nanosecond, counted from 2 ms.
    static EtmFile timed(std::uint64_t timestamp_source = 1) {
        return started({.configuration = with_timestamps, .timestamp_source = timestamp_source})
            .add(79, simulate::ByteWriter().u64(2).u64(2).u64(2'000'000));
    }

    TemporaryFolder folder;
    std::string errors;
};

}  // namespace braid::test
