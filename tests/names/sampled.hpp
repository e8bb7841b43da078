#pragma once

#include <filesystem>

#include "base/error.hpp"
#include "record/built.hpp"

namespace braid::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// The body of a function that runs for about a tenth of a second, and uses no address.
inline const std::string spin = R"({ for (unsigned long i = 0; i < 300000000; i++) __asm__ volatile(""); })";
inline const std::string grinding =
    "__attribute__((noinline)) void grind(void) " + spin + " int main(void) { grind(); return 0; }";

/// A recording with samples, and what they are called.
struct Sampled : Built {
    void sample(const Command& recorded, const Command& options = {}) const {
        const Outcome outcome = record(Command{"--force", "--sample", "999"} + options, recorded);
        if (outcome.status != 0) throw Error("the recording failed: " + outcome.errors);
    }

    /// Records a process that prints a line once it is ready, and then runs until it is killed.
    void attach(const Command& running, const std::function<void()>& first = [] {}) const {
        const Process process(running);
        if (!eventually([&] { return !process.output_so_far().empty(); })) throw Error("it did not start");
        first();
        const Outcome outcome = run_braid({"record", "--force", "-o", trace, "--sample", "999", "--pid",
                                           std::to_string(process.id()), "--duration", "300ms"});
        if (outcome.status != 0) throw Error("the recording failed: " + outcome.errors);
    }

    /// Returns the path of perf's file.
    std::string sample_with_perf(const Command& recorded, const Command& options = {}) const {
        const std::string data = *this / "perf.data";
        const Outcome outcome =
            run(Command{"perf", "record", "-N", "-e", "cpu-clock:u", "-F", "999", "-o", data} + options +
                Command{"--"} + recorded);
        if (outcome.status != 0) throw Error("perf failed: " + outcome.errors);
        return data;
    }

    void shell(const std::string& script) const {
        const Outcome outcome = run({"env", "-C", path(), "sh", "-ec", script});
        if (outcome.status != 0) throw Error(script + ": " + outcome.errors);
    }

    /// Each function's share of the samples that are in it.
    static std::map<std::string, double> shares_in(const std::string& input) {
        const nlohmann::json all = nlohmann::json::parse(run_braid({"report", "--json", input}).output);
        std::map<std::string, double> shares;
        double sum = 0;
        for (const nlohmann::json& row : all["profiles"][0]["functions"]) {
            shares[row["name"]] += row["self"].get<double>();
            sum += row["self"].get<double>();
        }
        for (auto& [name, share] : shares) {
            share /= sum;
        }
        return shares;
    }

    static std::string hottest_in(const std::string& input) {
        const std::map<std::string, double> shares = shares_in(input);
        return shares.empty() ? "" : std::ranges::max_element(shares, {}, [](const auto& each) {
                                         return each.second;
                                     })->first;
    }

    static std::string folded_of(const std::string& input) {
        return run_braid({"export", input, "--to", "folded", "-o", "-"}).output;
    }

    std::map<std::string, double> shares() const { return shares_in(trace); }
    std::string hottest() const { return hottest_in(trace); }
    std::string folded() const { return folded_of(trace); }
    void drop_kept_names() const { std::filesystem::remove_all(trace + "/names"); }
};

}  // namespace braid::test
