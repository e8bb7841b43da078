#include "support/comparison.hpp"

#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "base/error.hpp"

namespace braid::bench {
namespace {

constexpr const char* row_format = "{:<40} {:>15} {:>15} {:<22} {:>8} {:>9} {:<5} {}";

double result_of(const Comparison& comparison, const Measurement& measurement) {
    if (comparison.goal == Goal::times_faster) return measurement.peer / measurement.ours;
    if (comparison.goal == Goal::times_at_most) return measurement.ours / measurement.peer;
    return measurement.ours;
}

std::string format_row(const Comparison& comparison, const Measurement& measurement) {
    const auto amount = [&](double value) { return fmt::format("{:.4g} {}", value, comparison.unit); };
    const Goal goal = comparison.goal;
    const double result = result_of(comparison, measurement);
    const bool is_ratio = goal == Goal::times_faster || goal == Goal::times_at_most;
    const bool is_floor = goal == Goal::times_faster || goal == Goal::at_least;
    const bool met =
        measurement.valid && (is_floor ? result >= comparison.target : result <= comparison.target);
    const std::string target =
        fmt::format("{} {}{}", is_floor ? ">=" : "<=", comparison.target, is_ratio ? "x" : "");
    return fmt::format(row_format, comparison.name, amount(measurement.ours),
                       comparison.peer.empty() ? "" : amount(measurement.peer), comparison.peer,
                       is_ratio ? fmt::format("{:.2f}x", result) : "", goal == Goal::report ? "" : target,
                       goal == Goal::report ? ""
                       : met                ? "met"
                                            : "MISS",
                       measurement.note);
}

void measure_row(benchmark::State& state, const Comparison& comparison) {
    std::vector<Measurement> measurements;
    try {
        while (state.KeepRunning()) {
            measurements.push_back(comparison.measure());
        }
    } catch (const Error& error) {
        state.SkipWithError(fmt::format("{:<40} skipped: {}", comparison.name, error.what()).c_str());
        return;
    }
    std::ranges::sort(measurements, {}, [&](const Measurement& each) { return result_of(comparison, each); });
    const Measurement& median = measurements[measurements.size() / 2];
    state.counters["ours"] = median.ours;
    state.counters["peer"] = median.peer;
    state.SetLabel(format_row(comparison, median));
}

class TableReporter : public benchmark::BenchmarkReporter {
public:
    bool ReportContext(const Context& context) override {
        PrintBasicContext(&GetErrorStream(), context);
        std::puts(fmt::format(row_format, "work", "braid", "peer", "", "ratio", "target", "", "").c_str());
        return true;
    }

    void ReportRuns(const std::vector<Run>& runs) override {
        for (const Run& run : runs) {
            std::puts((run.error_occurred ? run.error_message : run.report_label).c_str());
        }
        std::fflush(stdout);
    }
};

}  // namespace

Row::Row(const Comparison& comparison) {
    benchmark::RegisterBenchmark(comparison.name.c_str(), measure_row, comparison)
        ->Iterations(comparison.repetitions);
}

}  // namespace braid::bench

int main(int count, char** arguments) {
    benchmark::Initialize(&count, arguments);
    if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
    braid::bench::TableReporter reporter;
    return benchmark::RunSpecifiedBenchmarks(&reporter) > 0 ? 0 : 1;
}
