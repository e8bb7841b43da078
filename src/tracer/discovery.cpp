#include "tracer/discovery.hpp"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "tracer/process_status.hpp"

namespace braid::tracer {

using namespace recording;

namespace {

/// Anyone can listen under any name, so events go only to root, to this user, or to the one who ran sudo.
bool is_trusted(const ucred& peer) {
    const char* sudo_user = secure_getenv("SUDO_UID");
    return peer.uid == 0 || peer.uid == geteuid() ||
           (sudo_user && strtoul(sudo_user, nullptr, 10) == peer.uid);
}

int new_socket() {
    return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

int ask_at(const InvitationAddress& address, Invitation& invitation) {
    const File recorder(new_socket());
    ucred peer{};
    socklen_t size = sizeof peer;
    if (connect(recorder.get(), address.get(), address.size) != 0 ||
        getsockopt(recorder.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
        return -1;
    }
    Introduction introduction{.is_privileged = getauxval(AT_SECURE) != 0};
    prctl(PR_GET_NAME, introduction.name);
    const bool is_callers = introduction.is_privileged && peer.uid == getuid();
    if ((!is_trusted(peer) && !is_callers) ||
        send(recorder.get(), &introduction, sizeof introduction, MSG_NOSIGNAL) < 0)
        return -1;
    constexpr int longest_wait = 2000;
    pollfd answer{recorder.get(), POLLIN, 0};
    DescriptorMessage message(&invitation, sizeof invitation);
    if (poll(&answer, 1, longest_wait) != 1 || introduction.is_privileged ||
        recvmsg(recorder.get(), &message.header, MSG_CMSG_CLOEXEC) <= 0 ||
        message.rights().cmsg_type != SCM_RIGHTS) {
        return -1;
    }
    invitation.pool_path[sizeof invitation.pool_path - 1] =
        invitation.clock_path[sizeof invitation.clock_path - 1] = 0;
    // The clock may be a library, which must not come from someone with fewer rights.
    if (peer.uid != 0 && peer.uid != geteuid()) invitation.clock_path[0] = 0;
    int pool = -1;
    memcpy(&pool, CMSG_DATA(&message.rights()), sizeof pool);
    return pool;
}

/// `name` is in /dev/shm. From another PID namespace, only the recorder can tell whether it follows this
/// process.
bool may_be_ours(int folder, const char* name) {
    char text[32] = "";
    if (strncmp(name, "braid-pool-", 11) != 0 || !strstr(name, root_suffix) ||
        readlinkat(folder, name, text, sizeof text - 1) <= 0)
        return false;
    char* rest = nullptr;
    const unsigned long root = strtoul(text, &rest, 10);
    return strtoul(rest, nullptr, 10) != pid_namespace() ||
           any_ancestor(read_status("/proc/self/stat"), [&](uint32_t process) { return process == root; });
}

/// It does without opendir, which allocates.
int ask_at_doors(Invitation& invitation) {
    // From getdents(2).
    constexpr size_t length_offset = 16;
    constexpr size_t name_offset = 19;
    const File folder("/dev/shm", O_RDONLY | O_DIRECTORY);
    alignas(8) char entries[512];
    for (long size = 0;
         folder && (size = syscall(SYS_getdents64, folder.get(), entries, sizeof entries)) > 0;) {
        uint16_t length = 0;
        for (const char* entry = entries; entry < entries + size; entry += length) {
            memcpy(&length, entry + length_offset, sizeof length);
            const char* name = entry + name_offset;
            if (!may_be_ours(folder.get(), name)) continue;
            const InvitationAddress door(
                Path("/dev/shm/%.*s", static_cast<int>(strcspn(name, ".")), name).text);
            if (const int pool = ask_at(door, invitation); pool >= 0) return pool;
        }
    }
    return -1;
}

}  // namespace

int ask_for_invitation(Invitation& invitation, bool is_expected) {
    int pool = ask_at_doors(invitation);
    if (pool < 0 && is_expected)
        any_ancestor(read_status("/proc/self/stat"), [&](uint32_t process) {
            return (pool = ask_at(InvitationAddress(process), invitation)) >= 0;
        });
    return pool;
}

bool recorder_listens(const char* pool_path, uint32_t root) {
    const auto listens = [](const InvitationAddress& address) {
        return connect(File(new_socket()).get(), address.get(), address.size) == 0 || errno == EAGAIN;
    };
    return listens(InvitationAddress(pool_path)) || listens(InvitationAddress(root));
}

int find_inherited_pool() {
    struct stat status{};
    uint32_t magic = 0;
    const bool is_pool =
        fstat(inherited_pool, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0 &&
        pread(inherited_pool, &magic, sizeof magic, 0) == sizeof magic && magic == pool_magic;
    return is_pool ? inherited_pool : -1;
}

}  // namespace braid::tracer
