#include "rounds.hpp"

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "readers.hpp"
#include "writer.hpp"

namespace braid::test::model {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

std::uint64_t first_seed() {
    const std::string parameters = variable("RC_PARAMS");
    const std::size_t place = parameters.find("seed=");
    return 1000 *
           (place == std::string::npos ? std::random_device()() : std::stoull(parameters.substr(place + 5)));
}

std::string some_of(const char* title, const Facts& these, const Facts& but_not) {
    std::vector<std::string> lines;
    std::ranges::set_difference(these, but_not, std::back_inserter(lines));
    std::string text;
    for (std::size_t index = 0; index < std::min<std::size_t>(lines.size(), 4); ++index) {
        text += fmt::format("    {} ({} of {}): {}\n", title, index + 1, lines.size(), lines[index]);
    }
    return text;
}

}  // namespace

Round::Round(std::uint64_t seed, const std::string& path)
    : history(make_history(seed)), folder(path), traces(write_history(history, path)) {}

std::string Round::braid(const Command& arguments) const {
    return braid_output(arguments + traces);
}

void Round::expect(const std::string& what, const Facts& expected, const Facts& found) {
    if (expected != found)
        differences +=
            "  " + what + "\n" + some_of("missing", expected, found) + some_of("untrue ", found, expected);
}

void for_each_history(int count, const std::function<void(Round&)>& check) {
    const std::string chosen = variable("BRAID_MODEL_SEED");
    if (const std::string rounds = variable("BRAID_MODEL_ROUNDS"); !rounds.empty()) count = std::stoi(rounds);
    if (!chosen.empty()) count = 1;
    const std::uint64_t first = chosen.empty() ? first_seed() : std::stoull(chosen);
    // By size.
    std::multimap<std::size_t, std::string> failures;
    for (std::uint64_t seed = first; seed < first + count; ++seed) {
        const TemporaryFolder temporary;
        const std::string folder =
            chosen.empty() ? temporary.path() : build_path("tests/model/history-" + chosen);
        if (!chosen.empty()) std::filesystem::remove_all(folder);
        Round round(seed, folder);
        if (!chosen.empty()) write_file(folder + "/history.txt", describe(round.history));
        try {
            check(round);
        } catch (const std::exception& error) {
            round.differences += fmt::format("  {}\n", error.what());
        }
        if (round.differences.empty()) continue;
        failures.emplace(
            readable_records(round.history).size(),
            fmt::format("BRAID_MODEL_SEED={} ({}){}\n{}", seed, fmt::join(round.history.features, " "),
                        chosen.empty() ? "" : " in " + folder, round.differences));
    }
    if (failures.empty()) return;
    std::string text;
    for (int shown = 0; const auto& [size, failure] : failures) {
        text += fmt::format("{} records: {}", size,
                            shown++ < 3 ? failure : failure.substr(0, failure.find('\n') + 1));
    }
    ADD_FAILURE() << failures.size() << " of " << count << " histories fail\n" << text;
}

}  // namespace braid::test::model
