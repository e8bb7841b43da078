#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <regex>

#include "readers.hpp"

namespace braid::test::model {
namespace {

using nlohmann::json;

/// The sum of periods, by the file name of a binary.
using Shares = std::map<std::string, std::uint64_t>;
using SharesByEvent = std::map<std::string, Shares>;

/// perf shows a module as `[snd_hda]` where its file is `snd-hda.ko`, and folded stacks put brackets round a
/// file.
std::string short_name(const std::string& binary) {
    std::string name = file_name(binary);
    std::erase_if(name, [](char letter) { return letter == '[' || letter == ']'; });
    if (const std::size_t suffix = name.rfind(".ko");
        suffix != std::string::npos && suffix + 3 == name.size())
        name.erase(suffix);
    std::ranges::replace(name, '-', '_');
    return name.empty() ? "unknown" : name;
}

/// Without the modifiers, such as `:ppp`, that only some tools show, and by perf's name for simpleperf's.
std::string plain_event(const std::string& name) {
    static const std::regex modifiers(":[ukhpPGHSDIWe]+$");
    return name == "cpu-cycles" ? "cycles" : std::regex_replace(name, modifiers, "");
}

/// Nothing if perf cannot open the file.
std::optional<SharesByEvent> ask_perf(const std::string& path) {
    std::vector<std::string> command{"perf",
                                     "report",
                                     "-i",
                                     path,
                                     "--force",
                                     "--stdio",
                                     "--no-children",
                                     "--no-branch-stack",
                                     "--itrace=e",
                                     "-g",
                                     "none",
                                     "--sort",
                                     "dso",
                                     "-F",
                                     "period,dso",
                                     "-t",
                                     "|",
                                     "--no-group"};
    Outcome report = run(command);
    // That option crashes it on some pipes.
    if (report.status != 0) {
        command.pop_back();
        report = run(command);
    }
    // With a pipe's records, it gives up and still exits with 0.
    if (report.status != 0 || report.errors.find("failed to process sample") != std::string::npos)
        return std::nullopt;
    SharesByEvent events;
    std::string event;
    for (const std::string& line : split_lines(report.output)) {
        if (line.starts_with("# Samples:"))
            event = line.substr(line.find('\'') + 1, line.rfind('\'') - line.find('\'') - 1);
        const std::size_t bar = line.find('|');
        if (line.starts_with('#') || bar == std::string::npos) continue;
        const std::string binary = line.substr(bar + 1, line.find_last_not_of(' ') - bar);
        if (const std::uint64_t period = std::stoull(line); period != 0)
            events[plain_event(event)][short_name(binary)] += period;
    }
    return events;
}

SharesByEvent ask_viewer(const std::string& path) {
    SharesByEvent events;
    Viewer viewer({path});
    const json all = viewer.statistics();
    for (const json& sampled : all["sampled"]) {
        const json one = viewer.statistics(sampled[0].dump());
        for (const json& row : one["tables"]["samples"]) {
            if (row[3] != 0)
                events[plain_event(viewer.name(sampled[0]))][short_name(viewer.binary(row[0]))] +=
                    row[3].get<std::uint64_t>();
        }
    }
    return events;
}

/// A frame is `[FILE]`, `NAME (FILE+ADDRESS)`, or a name that `binaries` knows.
void add_folded(const std::string& path, const std::string& event,
                const std::map<std::string, std::string>& binaries, SharesByEvent& events) {
    for (const std::string& line : split_lines(braid_output(
             {"export", path, "--to", "folded", "--stacks", "samples", "-e", event, "-o", "-"}))) {
        const std::size_t space = line.rfind(' ');
        const std::size_t start = line.rfind(';') + 1;
        std::string frame = line.substr(start, space - start);
        if (const auto known = binaries.find(frame); known != binaries.end()) {
            frame = known->second;
        } else if (const std::size_t open = frame.rfind(" ("); open != std::string::npos) {
            frame = frame.substr(open + 2, frame.rfind("+0x") - open - 2);
        }
        events[plain_event(event)][short_name(frame)] += std::stoull(line.substr(space));
    }
}

void expect_shares(const char* place, const SharesByEvent& expected, const SharesByEvent& found) {
    std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> both;
    for (const bool is_perfs : {true, false}) {
        for (const auto& [event, shares] : is_perfs ? expected : found) {
            for (const auto& [binary, period] : shares) {
                auto& periods = both[fmt::format("{} in {}", event, binary)];
                (is_perfs ? periods.first : periods.second) = period;
            }
        }
    }
    std::string differences;
    for (const auto& [what, periods] : both) {
        if (periods.first != periods.second)
            differences += fmt::format("\n  {}: perf {}, braid {}", what, periods.first, periods.second);
    }
    if (!differences.empty()) ADD_FAILURE() << place << differences;
}

void compare_with_perf(const std::string& path, const SharesByEvent& expected) {
    SharesByEvent reported;
    SharesByEvent folded;
    const json report = json::parse(braid_output({"report", "--json", path}));
    for (const json& profile : report.at("profiles")) {
        if (profile["source"] != "samples" || profile["total"] == 0) continue;
        const std::string event = profile["unit"];
        std::map<std::string, std::string> binaries;
        for (const json& function : profile["functions"]) {
            if (function["self"] == 0) continue;
            const std::string binary = function.value("binary", "");
            binaries[function["name"]] = binary;
            reported[plain_event(event)][short_name(binary)] += function["self"].get<std::uint64_t>();
        }
        add_folded(path, event, binaries, folded);
    }
    expect_shares("report", expected, reported);
    expect_shares("folded", expected, folded);
    expect_shares("view", expected, ask_viewer(path));
}

TEST(ModelCorpus, SharesByBinaryEqualPerfs) {
    SKIP_WITHOUT_CORPUS();
    if (run({"sh", "-c", "perf version"}).status != 0) GTEST_SKIP() << "perf is not installed";
    std::set<std::string> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(corpus_path("perf"))) {
        if (entry.is_regular_file()) paths.insert(entry.path());
    }
    std::size_t compared = 0;
    for (const std::string& path : paths) {
        SCOPED_TRACE(path);
        const std::optional<SharesByEvent> expected = ask_perf(path);
        if (!expected) continue;
        compared += !expected->empty();
        EXPECT_NO_THROW(compare_with_perf(path, *expected));
    }
    EXPECT_GT(compared, paths.size() / 2) << "perf opens too few of the files";
}

}  // namespace
}  // namespace braid::test::model
