#include "support/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <csignal>

#include "base/error.hpp"
#include "base/output.hpp"
#include "support/files.hpp"

namespace braid::test {
namespace {

Descriptor memory_file() {
    Descriptor file(memfd_create("braid-test", MFD_CLOEXEC));
    // Several children may write at once, and only appending keeps them from overwriting each other.
    if (!file || fcntl(file.get(), F_SETFL, O_APPEND) != 0) throw_errno("cannot create a memory file");
    return file;
}

std::string content_of(const Descriptor& file) {
    return read_file("/proc/self/fd/" + std::to_string(file.get()));
}

}  // namespace

Process::Process(const Command& command, std::string_view input)
    : output_(memory_file()), errors_(memory_file()) {
    const Descriptor source = memory_file();
    write_all(source.get(), input, "the child's input");
    lseek(source.get(), 0, SEEK_SET);

    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (const std::string& argument : command) {
        arguments.push_back(const_cast<char*>(argument.c_str()));
    }
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, source.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors_.get(), STDERR_FILENO);
    const int failure = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure) throw_errno("cannot run " + command[0], failure);
}

Process::~Process() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
}

std::string Process::output_so_far() const {
    return content_of(output_);
}

std::string Process::errors_so_far() const {
    return content_of(errors_);
}

Outcome Process::wait() {
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(id_, &status, 0)) < 0) throw_errno("cannot wait for a child");
    id_ = 0;
    return {WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status), output_so_far(),
            errors_so_far()};
}

Outcome run(const Command& command, std::string_view input) {
    return Process(command, input).wait();
}

Outcome run_braid(Command arguments, std::string_view input) {
    arguments.insert(arguments.begin(), build_path("bin/braid"));
    return run(arguments, input);
}

Outcome run_braid_capped(Command arguments, std::string_view input) {
#ifdef BRAID_SANITIZED
    Command command = {"env", "ASAN_OPTIONS=hard_rss_limit_mb=1024:max_allocation_size_mb=1024", "prlimit",
                       "--cpu=60"};
#else
    Command command = {"prlimit", "--data=" + std::to_string(256 << 20), "--cpu=10"};
#endif
    command.push_back(build_path("bin/braid"));
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run(command, input);
}

std::vector<std::string> split_lines(std::string_view text) {
    std::vector<std::string> lines;
    while (!text.empty()) {
        lines.emplace_back(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(text.size(), lines.back().size() + 1));
    }
    return lines;
}

bool has_only_losses(const std::string& trace) {
    const std::string info = run_braid({"info", "--json", trace}).output;
    const std::string totals = info.substr(0, info.find(R"("sources")"));
    return totals.find(R"("damaged":false)") != std::string::npos &&
           totals.find(R"("lost":0,"uncounted_gaps":0,"throttles":0)") == std::string::npos;
}

}  // namespace braid::test
