#include "simulate/decoded.hpp"

#include <sstream>

#include "execution/reader.hpp"
#include "formats/perf/open.hpp"
#include "simulate/simulation.hpp"

namespace braid::test {

ByThread<execution::Step> decode_steps(const std::string& path, std::vector<std::string>* warnings,
                                       const std::string& sysroot) {
    formats::Context context{{.sysroot = sysroot}, timeline::Warnings([&](const std::string& message) {
                                 if (warnings) return warnings->push_back(message);
                                 ADD_FAILURE() << message;
                             })};
    const formats::Source source = perf::open_calls(path, context).value();
    ByThread<execution::Step> steps;
    if (!source.info.instructions) return steps;
    execution::Reader reader(*source.info.instructions, execution::Order::by_thread);
    for (execution::Stretch stretch; !(stretch = reader.next()).steps.empty();) {
        std::vector<execution::Step>& list = steps[stretch.owner.thread->tid];
        list.insert(list.end(), stretch.steps.begin(), stretch.steps.end());
    }
    return steps;
}

void expect_exact_path(const std::vector<execution::Step>& steps,
                       const std::vector<std::uint64_t>& executed) {
    std::size_t done = 0;
    for (const execution::Step& step : steps) {
        if (step.kind != execution::Step::Kind::run) continue;
        const std::size_t end = done + step.count;
        if (step.count == 0 || end > executed.size() || executed[done] != step.start ||
            executed[end - 1] != step.end - step.size ||
            !std::is_sorted(&executed[done], &executed[end - 1] + 1)) {
            FAIL() << "after " << done << " of " << executed.size() << " instructions, a run of "
                   << step.count << " at " << std::hex << step.start << " does not fit";
        }
        done = end;
    }
    EXPECT_EQ(done, executed.size());
}

ByThread<Branch> branches_by_perf(const std::string& path, const std::string& sysroot) {
    const Outcome script =
        run({"perf", "script", "-i", path, "--symfs", sysroot + "/", "--itrace=b", "-F", "tid,ip,addr"});
    EXPECT_EQ(script.status, 0) << script.errors;
    ByThread<Branch> branches;
    for (const std::string& line : split_lines(script.output)) {
        char* rest = nullptr;
        const std::int64_t thread = std::strtol(line.c_str(), &rest, 10);
        const std::uint64_t from = std::strtoull(rest, &rest, 16);
        const std::uint64_t to = std::strtoull(rest + std::strspn(rest, " =>"), nullptr, 16);
        if (from != 0 && to != 0) branches[thread].emplace_back(from, to);
    }
    return branches;
}

std::vector<Branch> branches_in(const std::vector<execution::Step>& steps) {
    std::vector<Branch> branches;
    for (std::size_t index = 1; index < steps.size(); ++index) {
        const execution::Step& last = steps[index - 1];
        // For CoreSight, perf does not give the target of a branch that an interrupt follows.
        const bool has_target =
            steps[index].kind == last.kind || (last.set == execution::InstructionSet::x86_64 &&
                                               steps[index].kind == execution::Step::Kind::exception);
        if (last.kind == execution::Step::Kind::run && last.branches() && has_target)
            branches.emplace_back(last.end - last.size, steps[index].start);
    }
    return branches;
}

void expect_same_branches_as_perf(const std::string& path, const ByThread<execution::Step>& steps,
                                  const std::string& sysroot) {
    ByThread<Branch> expected = branches_by_perf(path, sysroot);
    EXPECT_EQ(expected.size(), steps.size());
    for (const auto& [thread, list] : steps) {
        EXPECT_GT(expected[thread].size(), 1000U);
        expect_same_list(branches_in(list), expected[thread]);
    }
}

void expect_same_coverage(const std::string& lcov, const std::string& gcov) {
    std::map<int, bool> ran;
    bool is_ours = false;
    for (const std::string& line : split_lines(lcov)) {
        if (line.starts_with("SF:")) is_ours = line.ends_with("/covered.c");
        if (is_ours && line.starts_with("DA:"))
            ran[std::stoi(line.substr(3))] = std::stoi(line.substr(line.find(',') + 1)) != 0;
    }
    std::size_t counts[2] = {};
    for (const std::string& line : split_lines(gcov)) {
        const std::size_t colon = line.find(':');
        // gcov also counts a label, which has no instruction.
        if (line[colon - 1] == '-' || line.ends_with(':')) continue;
        const bool expected = line[colon - 1] != '#';
        ++counts[expected];
        EXPECT_THAT(ran, testing::Contains(std::pair(std::stoi(line.substr(colon + 1)), expected))) << line;
    }
    EXPECT_GE(counts[0], 6U);
    EXPECT_GE(counts[1], 12U);
}

std::string value_in(const std::string& line, const std::string& key) {
    const std::size_t found = line.find('"' + key + "\":");
    if (found == line.npos) return "";
    const std::size_t start = found + key.size() + 3;
    if (line[start] == '"') return line.substr(start + 1, line.find('"', start + 1) - start - 1);
    return line.substr(start, line.find_first_of(",}", start) - start);
}

std::vector<CallSeen> decode_calls(const std::string& path, const std::string& folder) {
    const Outcome outcome = run_braid({"decode", path, "--calls", "--format", "jsonl", "--strict"});
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    std::map<std::string, std::vector<std::string>> stacks;
    std::vector<CallSeen> calls;
    for (const std::string& line : split_lines(outcome.output)) {
        std::vector<std::string>& stack = stacks[value_in(line, "tid")];
        if (value_in(line, "name") == "return" && !stack.empty()) stack.pop_back();
        if (value_in(line, "name") != "call") continue;
        std::string name = value_in(line, "function");
        name = name.substr(0, name.find('('));
        name = name.substr(name.rfind(':') + 1);
        if (value_in(line, "binary").find(folder) != line.npos)
            calls.push_back({name, stack.empty() ? "" : stack.back()});
        stack.push_back(name);
    }
    return calls;
}

void expect_counted_calls(const std::vector<CallSeen>& calls, const std::string& printed) {
    std::istringstream lines(printed);
    std::string function;
    std::size_t functions = 0;
    for (std::ptrdiff_t count = 0; lines >> function >> count; ++functions) {
        EXPECT_EQ(std::ranges::count(calls, function, &CallSeen::function), count) << function;
    }
    EXPECT_GE(functions, 4U);
}

}  // namespace braid::test
