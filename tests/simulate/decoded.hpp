#pragma once

#include <map>

#include "execution/step.hpp"

namespace braid::test {

template <class Item>
using ByThread = std::map<std::int64_t, std::vector<Item>>;

using Branch = std::pair<std::uint64_t, std::uint64_t>;

/// What braid decodes from a perf.data. Any warning is added to `warnings`, or else fails the test.
ByThread<execution::Step> decode_steps(const std::string& path, std::vector<std::string>* warnings = nullptr,
                                       const std::string& sysroot = "");

/// Checks that the runs among `steps` are exactly the instructions at `executed`.
void expect_exact_path(const std::vector<execution::Step>& steps, const std::vector<std::uint64_t>& executed);

/// The taken branches, apart from those where tracing stops or starts.
ByThread<Branch> branches_by_perf(const std::string& path, const std::string& sysroot);
std::vector<Branch> branches_in(const std::vector<execution::Step>& steps);

void expect_same_branches_as_perf(const std::string& path, const ByThread<execution::Step>& steps,
                                  const std::string& sysroot = "");

struct CallSeen {
    std::string function;  ///< Without scope or parameters
    std::string caller;
};

/// The calls of `braid decode --calls` into files below `folder`.
std::vector<CallSeen> decode_calls(const std::string& path, const std::string& folder);

/// Checks them against what a program with `counted.h` printed.
void expect_counted_calls(const std::vector<CallSeen>& calls, const std::string& printed);

/// Checks that the lines of covered.c that ran are the same in an lcov file and in `gcov --stdout`.
void expect_same_coverage(const std::string& lcov, const std::string& gcov);

/// The value of a key in a line of JSON, without quotes.
std::string value_in(const std::string& line, const std::string& key);

}  // namespace braid::test
