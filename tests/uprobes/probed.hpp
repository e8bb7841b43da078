#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "support/compiler.hpp"
#include "support/machine.hpp"
#include "support/recording.hpp"

namespace braid::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Compiles `programs/probed.cpp` as a user would, and gives the path.
inline std::string build_probed(const TemporaryFolder& folder, const std::string& compiler = "g++ -O2",
                                const std::string& name = "probed") {
    compile(folder.path(),
            compiler + " -pthread -o " + name + " " + source_path("tests/uprobes/programs/probed.cpp"));
    return folder / name;
}

/// The kernel's list of everybody's uprobes.
inline Outcome list_uprobes() {
    const std::string script =
        R"(mount -t tracefs none "$0"; cd "$0" && test -w uprobe_events && cat uprobe_events)";
    return run({"unshare", "-m", "sh", "-c", script, "/sys/kernel/tracing"});
}

class Probing : public testing::Test, public Recording {
protected:
    void SetUp() override {
        if (list_uprobes().status != 0) GTEST_SKIP() << "this user cannot define uprobes";
    }

    static Command probing(const Command& probes) {
        Command options;
        for (const std::string& probe : probes) {
            options = options + Command{"--probe", probe};
        }
        return options;
    }

    nlohmann::json report(const Command& options = {}) const {
        return nlohmann::json::parse(run_braid(Command{"report", "--json", trace} + options).output);
    }

    /// The spans in order, as `outer( inner( ) )`.
    std::string outline() const {
        std::string text;
        for (const Printed& event : print_events(trace, "span:*")) {
            text += event.name.ends_with(":end") ? ")" : event.name.substr(5, event.name.size() - 11) + "(";
        }
        return text;
    }

    /// The report's row for a span.
    nlohmann::json totals_of(const std::string& name) const {
        const nlohmann::json all = report();
        for (const nlohmann::json& span : all.at("spans")) {
            if (span.at("name") == name) return span;
        }
        return {};
    }
};

}  // namespace braid::test
