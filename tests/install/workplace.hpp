#pragma once

#include <gmock/gmock.h>

#include "support/recording.hpp"

namespace braid::test {

/// A user's folder outside the checkout, with a traced program in app.c.
class Workplace : public testing::Test, public Recording {
protected:
    Workplace() {
        write_file(*this / "app.c",
                   "#include <braid/trace.h>\nint main(void) { BRAID_COUNTER(\"installed\", 1); }\n");
    }

    /// Runs a script that must succeed, and returns its output. $SOURCE and $BUILD are braid's folders.
    std::string shell(const std::string& script) {
        const Outcome outcome = run({"env", "-C", path(), "SOURCE=" + source_path(""),
                                     "BUILD=" + build_path(""), "bash", "-eo", "pipefail", "-c", script});
        EXPECT_EQ(outcome.status, 0) << script << "\n" << outcome.output << outcome.errors;
        return outcome.output;
    }

    void expect_recorded(const std::string& application,
                         const std::string& recorder = build_path("bin/braid-record")) {
        run({recorder, "--force", "-o", trace, "--", *this / application});
        EXPECT_THAT(describe_events(trace), testing::ElementsAre(R"(counter:installed {"value":1})"))
            << application;
    }
};

}  // namespace braid::test
