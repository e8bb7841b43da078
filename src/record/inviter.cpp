#include "record/inviter.hpp"

#include <poll.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include "record/processes.hpp"
#include "recording/pool_file.hpp"

namespace braid::record {

namespace {

Descriptor listen_on(const recording::InvitationAddress& address) {
    Descriptor listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (bind(listener.get(), address.get(), address.size) != 0 || listen(listener.get(), SOMAXCONN) != 0)
        listener.close();
    return listener;
}

}  // namespace

Inviter::Inviter(pid_t root, const std::string& pool_path, int pool_file, const std::string& clock_path)
    : root_(root), pool_file_(pool_file) {
    if (root == 0) return;
    pool_path.copy(invitation_.pool_path, sizeof invitation_.pool_path - 1);
    clock_path.copy(invitation_.clock_path, sizeof invitation_.clock_path - 1);
    abstract_socket_ = listen_on(recording::InvitationAddress(static_cast<std::uint32_t>(root)));
    if (std::error_code ignored; pool_path.starts_with(recording::shared_pool_prefix)) {
        // A descendant may be any user, and is known by its process.
        const mode_t mask = umask(0111);
        door_ = listen_on(recording::InvitationAddress(pool_path.c_str()));
        umask(mask);
        std::filesystem::create_symlink(
            std::to_string(root) + " " + std::to_string(recording::pid_namespace()),
            pool_path + recording::root_suffix, ignored);
    }
    try {
        if (abstract_socket_ || door_) thread_ = std::thread([this] { work(); });
    } catch (const std::system_error&) {
        shut();
    }
}

Inviter::~Inviter() {
    shut();
    if (thread_.joinable()) thread_.join();
}

/// Afterwards nobody waits for an answer.
void Inviter::shut() {
    shutdown(abstract_socket_.get(), SHUT_RDWR);
    shutdown(door_.get(), SHUT_RDWR);
}

void Inviter::work() {
    for (pollfd listeners[] = {{abstract_socket_.get(), POLLIN, 0}, {door_.get(), POLLIN, 0}};;) {
        if (poll(listeners, 2, -1) < 0 && errno != EINTR) return shut();
        for (const pollfd& listener : listeners) {
            if (listener.revents & ~POLLIN) return;
            const Descriptor client(listener.revents ? accept4(listener.fd, nullptr, nullptr, SOCK_CLOEXEC)
                                                     : -1);
            if (client) serve(client);
        }
    }
}

void Inviter::serve(const Descriptor& client) {
    ucred peer{};
    socklen_t size = sizeof peer;
    if (getsockopt(client.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
        !descends_from(peer.pid, root_))
        return;
    const timeval limit{1, 0};
    setsockopt(client.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    recording::Introduction introduction;
    if (recv(client.get(), &introduction, sizeof introduction, 0) <= 0) return;
    if (introduction.is_privileged) {
        const std::scoped_lock lock(mutex_);
        refusals_.push_back(
            {peer.pid, {introduction.name, strnlen(introduction.name, sizeof introduction.name)}});
        return;
    }
    recording::DescriptorMessage(&invitation_, sizeof invitation_).send(client.get(), pool_file_);
}

std::vector<Inviter::Refusal> Inviter::take_refusals() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(refusals_, {});
}

}  // namespace braid::record
