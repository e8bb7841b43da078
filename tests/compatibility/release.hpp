#pragma once

#include <gmock/gmock.h>

#include "support/recording.hpp"

namespace braid::test {

inline std::string released(const std::string& name) {
    return source_path("tests/compatibility/0.1/recordings/" + name);
}

/// A copy of a recording whose recorder was killed. Half of its events are only in its pool.
struct Unpacked : TemporaryFolder {
    explicit Unpacked(const std::string& target) {
        EXPECT_EQ(run({"tar", "-xzf", released("unfinished-" + target + ".tar.gz"), "--no-same-owner", "-C",
                       path()})
                      .status,
                  0);
    }

    std::string trace = *this / "unfinished";
};

/// The names and contents of all that a folder holds.
inline std::string fingerprint(const std::string& folder) {
    return run({"sh", "-c", R"(find "$0" -type f -exec cksum {} + -o -print | sort)", folder}).output;
}

}  // namespace braid::test
