#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

// A made-up past: what threads really did, and what recorders saw of it. It shares no code with braid.

namespace braid::test::model {

/// Nanoseconds after `epoch`. No two records that a command shows have the same time.
using Moment = std::int64_t;
constexpr Moment epoch = 1'800'000'000'000'000'000;
constexpr int none = -1;

/// Both programs have these functions, at the same addresses.
constexpr std::array program_names{"alpha", "beta"};
constexpr std::array function_names{"main", "work", "work", "walk"};
constexpr std::array sampled_events{"cpu-clock", "page-faults"};
constexpr std::array scope_names{"load", "save", "d"};
constexpr std::array async_names{"job", "order"};

struct Code {
    int program = 0;
    int function = 0;

    std::string name() const { return function_names.at(function); }
    std::uint64_t address() const { return 0x1000 + 0x100 * function; }
};

/// One life of a thread ID. Names are unique, but that a thread keeps its own when `exec` changes its ID.
struct Life {
    std::string name;
    int pid = 0;
    int tid = 0;
    int process = 0;
};

struct TrueSpan {
    enum class Kind : std::uint8_t { scope, function, async };

    Kind kind = Kind::scope;
    /// In `scope_names` or `async_names`.
    int name = 0;
    Code code;
    int id = 0;
    /// The field `pick` of its beginning. Functions have none.
    bool is_picked = false;
    int life = none;
    int parent = none;
    Moment begin = 0;
    Moment end = 0;
    /// The recordings in which its ends can be read.
    int begin_in = none;
    int end_in = none;

    std::string text() const;
};

struct Record {
    enum class Kind : std::uint8_t {
        begin,
        end,
        tick,
        fork,
        name,
        exec,
        map,
        exit,
        switch_in,
        sleep,
        preempt,
        sample
    };

    Kind kind = Kind::tick;
    Moment time = 0;
    int life = none;
    int cpu = 0;
    /// The span, the parent's life, the mapped program or the sampled event.
    int subject = none;
    /// Where the program is mapped.
    std::uint64_t base = 0;
    std::uint64_t period = 0;
    /// The sampled function, then its callers.
    std::vector<Code> stack;
    bool is_ruined = false;
};

struct Packet {
    int stream = 0;
    std::vector<Record> records;
};

struct LossMark {
    Moment time = 0;
    int life = none;
    int count = 0;
};

struct Recorded {
    std::string hostname;
    int boot = 0;
    std::uint64_t pid_namespace = 0;
    std::vector<Moment> clock_samples;
    std::vector<Packet> packets;
    std::vector<Record> kernel;
    std::vector<LossMark> losses;
    /// Spans and functions are switched off at the first, on at the second, and so on.
    std::vector<Moment> rule_changes;
};

/// An open interval in which a recording cannot vouch for the scopes of a life, the async spans of a process,
/// or with `is_for_all` any span.
struct Hole {
    int recording = none;
    Moment from = 0;
    Moment to = 0;
    int life = none;
    int pid = none;
    bool is_for_all = false;
};

struct History {
    std::vector<Life> lives;
    std::vector<TrueSpan> spans;
    std::vector<Recorded> recordings;
    std::vector<Hole> holes;
    /// By thread name and state: the time between the switches that were recorded.
    std::map<std::pair<std::string, std::string>, Moment> states;
    /// What it may hold. Each history leaves some out, so that failures point to their cause.
    std::set<std::string> features;
};

History make_history(std::uint64_t seed);

}  // namespace braid::test::model
