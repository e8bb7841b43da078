#pragma once

#include <functional>
#include <string>

namespace braid::bench {

/// One repetition: braid and its peer, measured back to back so that both meet the same machine.
struct Measurement {
    double ours = 0;
    double peer = 0;
    std::string note;
    /// False if a condition of the target, such as losing nothing, did not hold.
    bool valid = true;
};

enum class Goal {
    times_faster,   ///< peer / ours is at least the target
    times_at_most,  ///< ours / peer is at most the target
    at_least,       ///< ours is at least the target
    at_most,        ///< ours is at most the target
    report,         ///< there is no target
};

struct Comparison {
    std::string name;  ///< `area/work`, which `./dev bench PATTERN` matches
    std::string unit;
    std::string peer;
    Goal goal = Goal::report;
    double target = 0;
    int repetitions = 3;
    /// An Error thrown here skips the row and is shown as the reason.
    std::function<Measurement()> measure;
};

/// Adds a row to the table, showing the repetition with the median result. Define one at namespace scope.
struct Row {
    explicit Row(const Comparison& comparison);
};

}  // namespace braid::bench
