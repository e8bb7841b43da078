#include "support/timing.hpp"

#include <chrono>
#include <fstream>
#include <optional>
#include <thread>

#include "base/error.hpp"

namespace braid::bench {
namespace {

test::Command without_output(test::Command command) {
    command.insert(command.begin(), {"sh", "-c", "exec \"$@\" >/dev/null", "sh"});
    return command;
}

void require_success(const test::Outcome& outcome) {
    if (outcome.status != 0) {
        throw Error("exit status " + std::to_string(outcome.status) + ": " + outcome.errors.substr(0, 200));
    }
}

/// Nothing once the process has ended.
std::optional<double> private_mebibytes(pid_t process) {
    std::ifstream status("/proc/" + std::to_string(process) + "/status");
    for (std::string word; status >> word;) {
        if (double kibibytes = 0; word == "RssAnon:" && status >> kibibytes) return kibibytes / 1024;
    }
    return std::nullopt;
}

}  // namespace

double seconds_taken(const std::function<void()>& work) {
    const auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double process_seconds(test::Command command) {
    command = without_output(std::move(command));
    return seconds_taken([&] { require_success(test::run(command)); });
}

double peak_private_mebibytes(test::Command command) {
    test::Process process(without_output(std::move(command)));
    double peak = 0;
    while (const auto now = private_mebibytes(process.id())) {
        peak = std::max(peak, *now);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    require_success(process.wait());
    return peak;
}

}  // namespace braid::bench
