#include "record/inviter.hpp"

#include <cstring>
#include <filesystem>

#include "record/processes.hpp"
#include "recording/pool_file.hpp"

namespace braid::record {

Inviter::Inviter(pid_t root, const std::string& pool_path, int pool_file, const std::string& clock_path)
    : root_(root), pool_file_(pool_file), socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
    pool_path.copy(invitation_.pool_path, sizeof invitation_.pool_path - 1);
    clock_path.copy(invitation_.clock_path, sizeof invitation_.clock_path - 1);
    const recording::InvitationAddress address(static_cast<std::uint32_t>(root));
    if (root == 0 || bind(socket_.get(), address.get(), address.size) != 0 ||
        listen(socket_.get(), SOMAXCONN) != 0)
        return;
    if (std::error_code ignored; pool_path.starts_with(recording::shared_pool_prefix))
        std::filesystem::create_symlink(std::to_string(root), pool_path + recording::root_suffix, ignored);
    try {
        thread_ = std::thread([this] {
            for (;;) {
                const Descriptor client(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
                if (client) serve(client);
                if (!client && errno != EINTR && errno != ECONNABORTED) break;
            }
            // So that nobody waits for an answer.
            shutdown(socket_.get(), SHUT_RDWR);
        });
    } catch (const std::system_error&) {
        socket_.close();
    }
}

Inviter::~Inviter() {
    shutdown(socket_.get(), SHUT_RDWR);
    if (thread_.joinable()) thread_.join();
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
    recording::DescriptorMessage message(&invitation_, sizeof invitation_);
    message.rights().cmsg_level = SOL_SOCKET;
    message.rights().cmsg_type = SCM_RIGHTS;
    message.rights().cmsg_len = CMSG_LEN(sizeof pool_file_);
    std::memcpy(CMSG_DATA(&message.rights()), &pool_file_, sizeof pool_file_);
    sendmsg(client.get(), &message.header, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::vector<Inviter::Refusal> Inviter::take_refusals() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(refusals_, {});
}

}  // namespace braid::record
