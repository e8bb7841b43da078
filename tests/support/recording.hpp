#pragma once

#include <cstdint>
#include <functional>

#include "support/files.hpp"
#include "support/process.hpp"

// Making recordings, and reading them back through braid and through babeltrace2.

namespace braid::test {

struct Printed {
    std::int64_t time = 0;
    std::string name;
    std::int64_t process = 0;
    std::int64_t thread = 0;
    /// As JSON.
    std::string fields;

    std::int64_t number(std::string_view field) const;
};

/// A program from tests/*/programs.
std::string program(std::string_view name);

Command operator+(Command left, const Command& right);

/// Adds up the lines `WHAT N` of a program's output.
std::uint64_t reported(const std::string& output, std::string_view what = "emitted");

/// Waits up to 30 seconds.
bool eventually(const std::function<bool()>& condition);

/// Throws Error if `braid print` fails, or finds damage.
std::vector<Printed> print_events(const std::string& trace, const std::string& glob = "*");

/// The events as `name {fields}`, without braid's own.
std::vector<std::string> describe_events(const std::string& trace);

/// From `braid info --json`.
std::uint64_t info_number(const std::string& trace, std::string_view key);

/// The number of `test:tick` events. Throws Error if a writer's are not in order or, with `gapless`, not all
/// there.
std::uint64_t count_ticks(const std::string& trace, bool gapless = true);

/// Throws Error unless babeltrace2 finds the same events as braid, with equal values and times.
void require_babeltrace_agrees(const std::string& trace);

/// A folder with a place for a recording.
struct Recording : TemporaryFolder {
    Recording() = default;
    /// A failed test must not leave a pool in /dev/shm.
    ~Recording();

    Command command(const Command& options, const Command& recorded) const;
    Outcome record(const Command& options, const Command& recorded) const {
        return run(command(options, recorded));
    }

    std::string trace = *this / "trace";
};

}  // namespace braid::test
