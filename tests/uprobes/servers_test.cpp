// Debian's own servers, on loopback and in a folder of their own.

#include <netinet/in.h>

#include <csignal>
#include <filesystem>

#include "base/folder.hpp"
#include "uprobes/probed.hpp"

namespace braid::test {
namespace {

std::string unused_loopback_port() {
    const Descriptor probe(socket(AF_INET, SOCK_STREAM, 0));
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return std::to_string(ntohs(address.sin_port));
}

}  // namespace

TEST_F(Probing, PostgresGivesEachQueryWithItsText) {
    const std::vector<FolderEntry> versions = list_folder_if_any("/usr/lib/postgresql");
    if (versions.empty()) GTEST_SKIP() << "postgresql is not installed";
    const std::string tools = versions.back().path + "/bin/";
    // It refuses to run as root.
    ASSERT_EQ(chown(path().c_str(), 65534, 65534), 0);
    const Command as_nobody{"setpriv",        "--reuid", "65534", "--regid", "65534",
                            "--clear-groups", "env",     "-C",    path()};
    const Outcome made = run(as_nobody + Command{tools + "initdb", "-N", "-A", "trust", "-U", "test",
                                                 "--no-locale", "-D", "data"});
    ASSERT_EQ(made.status, 0) << made.errors;
    EXPECT_THAT(run_braid({"list", tools + "postgres"}).output, HasSubstr("usdt:postgresql:query__start"));

    const std::string port = unused_loopback_port();
    Process recorder(
        Command{"env", "SUDO_UID=65534", "SUDO_GID=65534", "SUDO_USER=nobody"} +
        command(
            probing({"usdt:postgresql:query__start(str query)", "usdt:postgresql:query-done(str query)"}),
            {tools + "postgres", "-D", *this / "data", "-F", "-h", "127.0.0.1", "-p", port, "-k", path()}));
    const Command server{"-h", path(), "-p", port, "-U", "test", "-d", "postgres"};
    EXPECT_TRUE(eventually([&] { return run(Command{tools + "pg_isready"} + server).status == 0; }))
        << recorder.errors_so_far();
    std::vector<std::string> expected;
    // Each connection has a process of its own.
    for (const std::string& query :
         {std::string("create table tea (name text)"), std::string("insert into tea values ('sencha')"),
          "select * from tea where name <> '" + std::string(1500, 'x') + "'"}) {
        EXPECT_EQ(run(Command{tools + "psql", "-X", "-c", query} + server).status, 0);
        expected.push_back(R"(postgresql:query__start {"query":")" + query + "\"}");
        expected.push_back(R"(postgresql:query__done {"query":")" + query + "\"}");
    }
    const std::string too_long = "select '" + std::string(9000, 'y') + "'";
    run(Command{tools + "psql", "-X", "-c", too_long} + server);
    for (const std::string stage : {"start", "done"}) {
        expected.push_back("postgresql:query__" + stage + R"( {"query":")" + too_long.substr(0, 2560) +
                           "…\"}");
    }
    kill(recorder.id(), SIGTERM);
    EXPECT_THAT(recorder.wait().errors, HasSubstr("none lost"));
    EXPECT_EQ(describe_events(trace), expected);
}

TEST_F(Probing, RedisShowsItsSlowCommandWithItsStack) {
    if (!has_program("redis-server")) GTEST_SKIP() << "redis-server is not installed";
    const Process server({"redis-server", "--bind", "127.0.0.1", "--port", unused_loopback_port(),
                          "--unixsocket", *this / "socket", "--dir", path(), "--save", "",
                          "--enable-debug-command", "local"});
    const auto ask = [&](const Command& words) {
        return run(Command{"redis-cli", "-s", *this / "socket"} + words).output;
    };
    ASSERT_TRUE(eventually([&] { return ask({"ping"}) == "PONG\n"; }));
    Process recorder(
        Command{build_path("bin/braid"), "record", "-o", trace, "--pid", std::to_string(server.id())} +
        probing({"[gs]etCommand", "debugCommand", "pingCommand"}));
    ASSERT_TRUE(eventually([&] {
        return ask({"ping"}) == "PONG\n" &&
               !run_braid({"print", trace, "-e", "span:pingCommand"}).output.empty();
    })) << recorder.errors_so_far();
    ask({"-r", "50", "set", "tea", "sencha"});
    ask({"-r", "50", "get", "tea"});
    ask({"-r", "5", "debug", "sleep", "0"});
    EXPECT_EQ(ask({"debug", "sleep", "0.5"}), "OK\n");
    ask({"ping"});
    kill(recorder.id(), SIGTERM);
    EXPECT_THAT(recorder.wait().errors, HasSubstr("none lost"));

    EXPECT_EQ(totals_of("setCommand").at("count"), 50);
    EXPECT_EQ(totals_of("getCommand").at("count"), 50);
    const nlohmann::json slowest = report().at("slowest").at(0);
    EXPECT_EQ(slowest.at("name"), "debugCommand");
    EXPECT_GE(slowest.at("duration"), 500'000'000);
    const auto stack = slowest.at("stack").get<std::vector<std::string>>();
    ASSERT_GE(stack.size(), 3U);
    EXPECT_THAT(std::vector(stack.begin(), stack.begin() + 3),
                ElementsAre("debugCommand", "call", "processCommand"));
    EXPECT_THAT(stack, testing::IsSupersetOf({"readQueryFromClient", "aeMain", "main", "_start"}));
    EXPECT_THAT(run_braid({"report", trace}).output, HasSubstr("call < processCommand < "));
}

}  // namespace braid::test
