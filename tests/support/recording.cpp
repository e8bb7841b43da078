#include "support/recording.hpp"

#include <chrono>
#include <thread>
#include <unordered_map>

#include "base/error.hpp"
#include "recording/pool_file.hpp"

namespace braid::test {
namespace {

std::int64_t number_after(const std::string& text, const std::string& key) {
    const std::size_t place = text.find('"' + key + "\":");
    return place == std::string::npos ? -1 : std::strtoll(text.c_str() + place + key.size() + 3, nullptr, 10);
}

std::string output_of(const Command& arguments) {
    Outcome outcome = run_braid(arguments);
    if (outcome.status != 0) throw Error("braid " + arguments[0] + " failed: " + outcome.errors);
    return std::move(outcome.output);
}

}  // namespace

std::int64_t Printed::number(std::string_view field) const {
    return number_after(fields, std::string(field));
}

std::string program(std::string_view name) {
    return build_path("programs/" + std::string(name));
}

Command operator+(Command left, const Command& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
}

std::uint64_t reported(const std::string& output, std::string_view what) {
    std::uint64_t total = 0;
    for (const std::string& line : split_lines(output)) {
        if (line.starts_with(what)) total += std::stoull(line.substr(what.size()));
    }
    return total;
}

bool eventually(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    return true;
}

std::vector<Printed> print_events(const std::string& trace, const std::string& glob) {
    const Outcome printed = run_braid({"print", "--strict", "--format", "jsonl", "-e", glob, trace});
    if (printed.status != 0 && (printed.status != 1 || !has_only_losses(trace)))
        throw Error("braid print failed: " + printed.errors);
    std::vector<Printed> events;
    for (const std::string& line : split_lines(printed.output)) {
        const std::size_t name = line.find("\"name\":\"") + 8;
        const std::size_t fields = line.find(",\"fields\":{");
        const std::string head = line.substr(0, fields + 2);
        Printed event{number_after(head, "time"), line.substr(name, line.find("\",\"", name) - name),
                      number_after(head, "pid"), number_after(head, "tid"),
                      line.substr(fields + 10, line.size() - fields - 11)};
        // Loss is shown whatever the filter.
        if (event.name != "braid:lost" || glob == "*" || glob == event.name)
            events.push_back(std::move(event));
    }
    return events;
}

std::vector<std::string> describe_events(const std::string& trace) {
    std::vector<std::string> lines;
    for (const Printed& event : print_events(trace)) {
        if (!event.name.starts_with("braid:")) lines.push_back(event.name + " " + event.fields);
    }
    return lines;
}

std::uint64_t info_number(const std::string& trace, std::string_view key) {
    return static_cast<std::uint64_t>(number_after(output_of({"info", "--json", trace}), std::string(key)));
}

std::uint64_t count_ticks(const std::string& trace, bool gapless) {
    const std::vector<Printed> ticks = print_events(trace, "test:tick");
    std::unordered_map<std::int64_t, std::int64_t> next;
    for (const Printed& tick : ticks) {
        std::int64_t& expected = next[tick.number("writer")];
        const std::int64_t sequence = tick.number("sequence");
        if (gapless ? sequence != expected : sequence < expected) {
            throw Error("expected sequence " + std::to_string(expected) + ", got " + tick.fields);
        }
        expected = sequence + 1;
    }
    return ticks.size();
}

Recording::~Recording() {  // NOLINT(bugprone-exception-escape): only for want of memory
    recording::PoolFile::remove(trace);
}

Command Recording::command(const Command& options, const Command& recorded) const {
    return Command{build_path("bin/braid"), "record", "-o", trace} + options + Command{"--"} + recorded;
}

}  // namespace braid::test
