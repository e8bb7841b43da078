#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "support/machine.hpp"
#include "support/recording.hpp"

namespace braid::test {

/// A recording of system calls, and a folder for the program to work in.
struct FileRecording : Recording {
    FileRecording() { std::filesystem::create_directory(work); }

    Command scenario(const std::string& name) const { return {program("file-user"), name, work}; }

    Outcome record_calls(const Command& recorded, const Command& options = {}) const {
        Outcome outcome = record(Command{"-k", "syscalls:*"} + options, recorded);
        EXPECT_EQ(outcome.status, 0) << outcome.errors;
        EXPECT_THAT(outcome.errors, testing::Not(testing::HasSubstr("not recording the paths")));
        return outcome;
    }

    /// The reader then has only the calls and their paths to go by, as where the kernel's own tracepoints
    /// give those.
    void disown_descriptor_notes() const {
        const std::string table = read_file(trace + "/syscalls.tsv");
        ASSERT_THAT(table, testing::StartsWith("watched\t1"));
        write_file(trace + "/syscalls.tsv", "ignored" + table.substr(7));
    }

    nlohmann::json report() const {
        return nlohmann::json::parse(run_braid({"report", "--json", trace}).output);
    }

    /// By path, without `work` in front.
    std::map<std::string, nlohmann::json> files() const {
        std::map<std::string, nlohmann::json> found;
        const nlohmann::json whole = report();
        for (const nlohmann::json& file : whole["files"]) {
            const std::string path = file["path"];
            found[path.starts_with(work + "/") ? path.substr(work.size() + 1) : path] = file;
        }
        return found;
    }

    std::string printed() const { return run_braid({"print", trace, "-e", "syscalls:*"}).output; }

    std::string work = std::filesystem::canonical(path()) / "work";
};

}  // namespace braid::test

#define SKIP_WITHOUT_SYSTEM_CALLS() SKIP_WITHOUT_TRACEPOINT("raw_syscalls/sys_enter")
