#include "output/export/parquet/helper.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <climits>
#include <csignal>

#include "base/error.hpp"

namespace braid::output {
namespace {

constexpr const char* how_to_get_it =
    "run './dev parquet' in braid's sources, which takes Arrow from conda-forge with micromamba, or "
    "configure with -DBRAID_ARROW=PREFIX; docs/installing.md says how to install the result";

/// The build tree has the layout of an installation.
std::string helper_path() {
    char own[PATH_MAX];
    const ssize_t size = readlink("/proc/self/exe", own, sizeof own);
    if (size < 0) throw_errno("cannot find the braid program");
    const std::string_view path(own, static_cast<std::size_t>(size));
    return std::string(path.substr(0, path.rfind('/') + 1)) + BRAID_PARQUET_HELPER;
}

}  // namespace

ParquetHelper::ParquetHelper(std::string output) : output_(std::move(output)) {
    std::string path = helper_path();
    if (access(path.c_str(), F_OK) != 0) {
        throw Error(std::string("this braid was built without Apache Arrow, which writes Parquet; ") +
                    how_to_get_it);
    }
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) throw_errno("cannot run " + path);
    socket_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);

    // What it says comes back on the same socket.
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, theirs.get(), STDERR_FILENO);
    std::string version = row_group_version;
    char* const arguments[] = {path.data(), version.data(), nullptr};
    const int error = posix_spawn(&process_, path.c_str(), &actions, nullptr, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw_errno("cannot run " + path, error);
}

ParquetHelper::~ParquetHelper() {
    if (process_ == 0) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
}

void ParquetHelper::send(RowGroup& group) {
    group.transfer([&](const void* data, std::size_t size) {
        for (const auto* next = static_cast<const char*>(data); size > 0;) {
            const ssize_t sent = ::send(socket_.get(), next, size, MSG_NOSIGNAL);
            if (sent < 0) {
                const int code = errno;
                finish();
                throw_errno("cannot write " + output_, code);
            }
            next += sent;
            size -= static_cast<std::size_t>(sent);
        }
    });
}

void ParquetHelper::finish() {
    shutdown(socket_.get(), SHUT_WR);
    std::string message;
    char piece[1024];
    for (ssize_t size = 0; (size = read(socket_.get(), piece, sizeof piece)) > 0;) {
        message.append(piece, static_cast<std::size_t>(size));
    }
    int status = 0;
    // There is no status if SIGCHLD is ignored.
    const bool has_status = waitpid(std::exchange(process_, 0), &status, 0) > 0;
    if (has_status ? status == 0 : message.empty()) return;
    if (message.ends_with('\n')) message.pop_back();
    if (message.empty()) message = "braid-parquet ended unexpectedly";
    constexpr int library_is_missing = 127;
    if (WIFEXITED(status) && WEXITSTATUS(status) == library_is_missing)
        message.append("; ").append(how_to_get_it);
    throw Error("cannot write " + output_ + ": " + message);
}

}  // namespace braid::output
