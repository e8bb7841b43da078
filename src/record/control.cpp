#include "record/control.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <filesystem>
#include <sstream>

#include "base/error.hpp"
#include "recording/pool_file.hpp"

namespace braid::record {
namespace {

constexpr std::size_t longest_message = 65536;
constexpr int answer_seconds = 10;

/// Calls bind or connect. Going through the folder's descriptor lifts the limit on a socket path's length.
bool reach(int socket, const std::filesystem::path& path, int (*call)(int, const sockaddr*, socklen_t)) {
    const Descriptor folder(open(path.parent_path().c_str(), O_PATH | O_CLOEXEC));
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::string short_path =
        path.native().size() < sizeof address.sun_path
            ? path.native()
            : "/proc/self/fd/" + std::to_string(folder.get()) + "/" + path.filename().native();
    short_path.copy(address.sun_path, sizeof address.sun_path - 1);
    return call(socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
}

/// Nothing if the socket's time is up, and empty if the other end is gone.
std::optional<std::string> receive(const Descriptor& socket) {
    std::string message(longest_message, '\0');
    const ssize_t size = TEMP_FAILURE_RETRY(recv(socket.get(), message.data(), message.size(), 0));
    if (size < 0 && errno == EAGAIN) return std::nullopt;
    message.resize(std::max<ssize_t>(size, 0));
    return message;
}

bool has_hung_up(const Descriptor& socket) {
    char next = 0;
    return recv(socket.get(), &next, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

std::string exchange(const std::string& folder, const std::string& socket_path, const std::string& message) {
    const auto give_up = [&] {
        throw Error("the recorder of " + folder + " has not answered for " + std::to_string(answer_seconds) +
                    " s; if it is stopped, as by Ctrl-Z, let it continue and ask again");
    };
    const Descriptor recorder(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    const timeval limit{answer_seconds, 0};
    for (const int direction : {SO_SNDTIMEO, SO_RCVTIMEO}) {
        setsockopt(recorder.get(), SOL_SOCKET, direction, &limit, sizeof limit);
    }
    if (!reach(recorder.get(), socket_path, connect) ||
        send(recorder.get(), message.data(), message.size(), MSG_NOSIGNAL) < 0) {
        if (errno == EAGAIN) give_up();
        throw_errno("cannot reach the recorder of " + folder);
    }
    for (;;) {
        if (std::optional<std::string> answer = receive(recorder)) return std::move(*answer);
        if (message != "snapshot\n") give_up();
        // Saving may take any time, during which a recorder that runs still answers others.
        exchange(folder, socket_path, "status\n");
    }
}

}  // namespace

void Request::answer(bool success, const std::string& text) const {
    const std::string message = (success ? "+" : "-") + text;
    send(client.get(), message.data(), std::min(message.size(), longest_message),
         MSG_NOSIGNAL | MSG_DONTWAIT);
}

ControlSocket::ControlSocket(const std::string& pool_path)
    : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    const mode_t mask = umask(0177);
    if (!reach(socket_.get(), recording::control_path(pool_path), bind) || listen(socket_.get(), 16) != 0)
        socket_.close();
    umask(mask);
}

std::optional<Request> ControlSocket::poll() const {
    Request request{{}, Descriptor(socket_ ? accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC) : -1)};
    if (!request.client) return std::nullopt;
    // A client that says nothing must not hold up the draining for long.
    const timeval limit{0, 200'000};
    setsockopt(request.client.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    std::istringstream lines(receive(request.client).value_or(""));
    for (std::string word; std::getline(lines, word);) {
        request.words.push_back(word);
    }
    // A client that has given up has told its user that nothing was done.
    if (request.words.empty() || has_hung_up(request.client)) return std::nullopt;
    return request;
}

std::string ask_recorder(const std::string& folder, const std::vector<std::string>& words) {
    if (access(folder.c_str(), X_OK) != 0) throw_errno("cannot open " + folder);
    const std::string pool = recording::PoolFile::find(folder);
    if (pool.empty()) throw Error("nothing is recording to " + folder);
    if (recording::PoolFile::has_members(folder))
        throw Error(folder + " is recorded through BRAID_OUTPUT, which has no recorder to control");
    if (!recording::PoolFile::has_recorder(folder)) {
        recording::PoolFile::refuse_incompatible(folder);
        throw Error("the recorder of " + folder + " is gone; finish the recording with 'braid recover " +
                    folder + "'");
    }
    // A recorder that is starting creates its pool before its socket, so the socket may need a moment to
    // appear.
    for (int attempt = 0; attempt < 200 && access(recording::control_path(pool).c_str(), F_OK) != 0;
         ++attempt) {
        usleep(10'000);
    }
    std::string message;
    for (const std::string& word : words) {
        message += word + "\n";
    }
    if (message.size() > longest_message) throw UsageError("these globs are too long; use wider ones");
    const std::string answer = exchange(folder, recording::control_path(pool), message);
    if (answer.empty()) throw Error("the recorder of " + folder + " ended without answering");
    if (answer[0] != '+') throw Error(answer.substr(1));
    return answer.substr(1);
}

}  // namespace braid::record
