#pragma once

#include <nlohmann/json.hpp>

#include "record/served.hpp"
#include "support/compiler.hpp"
#include "support/machine.hpp"

namespace braid::test {

/// A recording of a program that the test compiles.
struct Built : Served {
    /// Returns the program's path.
    std::string build(const std::string& source, const std::string& flags = "-lbraid",
                      const std::string& compiler = "gcc") const {
        const std::string file = compiler.find("++") == std::string::npos ? "app.c" : "app.cpp";
        write_file(*this / file, source);
        compile(path(), compiler + " -D_GNU_SOURCE -pthread " + file + " -o app " + flags);
        return *this / "app";
    }

    nlohmann::json report() const {
        return nlohmann::json::parse(run_braid({"report", "--json", trace}).output);
    }

    /// Empty if the report has no such row.
    nlohmann::json span(const std::string& name) const {
        const nlohmann::json all = report();
        for (const nlohmann::json& row : all["spans"]) {
            if (row["name"] == name) return row;
        }
        return nlohmann::json::object();
    }

    /// `report` and `--strict` must agree. Returns the report.
    std::string expect_whole(bool is_whole) const {
        const Outcome outcome = run_braid({"report", "--strict", trace});
        EXPECT_EQ(outcome.output.find("Nothing was lost") != std::string::npos, is_whole) << outcome.output;
        EXPECT_EQ(outcome.status, is_whole ? 0 : 1) << outcome.output;
        EXPECT_EQ(run_braid({"info", "--strict", trace}).status, outcome.status);
        return outcome.output;
    }
};

inline bool can_run(const Command& prefix) {
    return run(prefix + Command{"true"}).status == 0;
}

}  // namespace braid::test
