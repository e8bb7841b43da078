// Debian's own programs, which have no frame pointers.

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "stacks/folded.hpp"

namespace braid::test {
namespace {

const Command busy_perl = {"perl", "-e", R"(
    my %seen;
    while ((times)[0] < 0.6) {
        for my $i (1 .. 5000) { $seen{$i % 100} = sprintf("%d", $i); "abc$i" =~ /c(\d+)5$/; time }
        my @sorted = sort { $a <=> $b or $b <=> $a } map { rand } 1 .. 2000;
    })"};

TEST(RealStacks, PerlsReachItsStart) {
    SKIP_WITHOUT_PERF_EVENTS();
    SKIP_WITHOUT_PROGRAM("perf");
    const Recording recording;
    EXPECT_THAT(recording.record({"--sample", "2000"}, busy_perl).errors, testing::HasSubstr("none lost"));
    run(perf_with_stacks(recording / "perf.data") + busy_perl);
    for (const std::string& trace : {recording.trace, recording / "perf.data"}) {
        const Folded stacks(trace);
        EXPECT_GE(stacks.whole_share(), 0.99) << stacks.text;
        EXPECT_GE(stacks.weight("^perl;_start;") / stacks.weight(";"), 0.97) << stacks.text;
        EXPECT_GE(stacks.share(";Perl_pp_sort;", ";main;perl_run;Perl_runops_standard;Perl_pp_sort;"), 0.99);
    }
}

/// perf gives offsets into files, and moves each return address back by one.
TEST(RealStacks, AreThoseThatPerfUnwinds) {
    SKIP_WITHOUT_PERF_EVENTS();
    SKIP_WITHOUT_PROGRAM("perf");
    using Offsets = std::vector<std::uint64_t>;
    const TemporaryFolder folder;
    const std::string data = folder / "perf.data";
    run(perf_with_stacks(data, "cpu-clock:u") + busy_perl);

    std::vector<Offsets> perfs(1);
    for (const std::string& line :
         split_lines(run({"perf", "script", "--no-inline", "-F", "ip", "-i", data}).output)) {
        if (line.find_first_not_of(" \t") != std::string::npos) {
            perfs.back().push_back((std::stoull(line, nullptr, 16) + (perfs.back().empty() ? 0 : 1)) % 4096);
        } else if (!perfs.back().empty()) {
            perfs.emplace_back();
        }
    }
    perfs.pop_back();
    std::multiset<Offsets> ours;
    for (const Printed& event : print_events(data, "cpu-clock*")) {
        const nlohmann::json fields = nlohmann::json::parse(event.fields);
        Offsets offsets;
        for (const nlohmann::json& frame : fields["callchain"]) {
            offsets.push_back(frame["ip"].get<std::uint64_t>() % 4096);
        }
        ours.insert(offsets);
    }
    ASSERT_GT(perfs.size(), 100U);
    const auto agreeing =
        std::ranges::count_if(perfs, [&](const Offsets& each) { return ours.contains(each); });
    EXPECT_GE(agreeing * 100, std::ssize(perfs) * 97);
}

TEST(RealStacks, RedissReachItsStartAfterAttaching) {
    SKIP_WITHOUT_PERF_EVENTS();
    SKIP_WITHOUT_PROGRAM("perf");
    SKIP_WITHOUT_PROGRAM("redis-server");
    const Recording recording;
    const std::string socket = recording / "socket";
    const Process server(
        {"redis-server", "--port", "0", "--unixsocket", socket, "--dir", recording.path(), "--save", ""});
    ASSERT_TRUE(eventually([&] { return std::filesystem::exists(socket); }));
    const Process load({"redis-benchmark", "-s", socket, "-q", "-l", "-n", "4000", "-P", "8", "-t",
                        "set,get,incr,lpush,sadd,zadd,hset,lrange_100"});
    const std::string process = std::to_string(server.id());
    EXPECT_THAT(
        run_braid({"record", "-o", recording.trace, "--sample", "2000", "--pid", process, "--duration", "2s"})
            .errors,
        testing::HasSubstr("none lost"));
    run(perf_with_stacks(recording / "perf.data") + Command{"-p", process, "sleep", "2"});
    for (const std::string& trace : {recording.trace, recording / "perf.data"}) {
        const Folded stacks(trace);
        EXPECT_GE(stacks.whole_share(), 0.99) << stacks.text;
        EXPECT_GE(stacks.share("^redis-server;", "_start;.*;main;aeMain;"), 0.99) << stacks.text;
    }
}

}  // namespace
}  // namespace braid::test
