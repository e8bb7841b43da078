#pragma once

#include "history.hpp"

// What commands must say of a history. The generator knows both ends of each span, so nothing is paired here.

namespace braid::test::model {

/// One line for each thing that is so, in any order.
using Facts = std::multiset<std::string>;

struct Figures {
    std::string kind;
    std::string name;
    /// Of a function.
    std::string binary;
    std::string address;
    Moment count = 0;
    Moment total = 0;
    Moment self = 0;
    Moment unfinished = 0;
    std::multiset<Moment> durations;

    Moment shortest() const { return durations.empty() ? 0 : *durations.begin(); }
    Moment longest() const { return durations.empty() ? 0 : *durations.rbegin(); }
};

/// Both its ends are in one recording, with no hole between them.
bool is_measured(const History& history, const TrueSpan& span);

/// The first event that is not bookkeeping.
Moment start_of(const History& history);
int lost_in(const History& history);

/// Those that can be read, of the program and of the kernel.
std::vector<Record> readable_records(const History& history);

std::vector<Figures> span_figures(const History& history, bool only_picked = false);
std::vector<Figures> sample_figures(const History& history, int event);

/// `a;b WEIGHT`, with a line of its own for each of two functions that share a name.
Facts span_stacks(const History& history, bool under_threads, std::size_t deepest = SIZE_MAX);
Facts sample_stacks(const History& history, int event, bool under_threads);
/// Leaves out the middle of a very deep stack.
std::string stack_fact(const std::string& stack, Moment weight);

/// `THREAD STATE NANOSECONDS`
Facts state_facts(const std::map<std::pair<std::string, std::string>, Moment>& states);

/// `THREAD NAME BEGIN END`, where an async span has no thread and the end may be `unfinished`.
Facts interval_facts(const History& history, bool only_picked = false);

}  // namespace braid::test::model
