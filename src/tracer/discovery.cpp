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

/// The processes that recorders follow.
class Roots {
public:
    /// It does without opendir, which allocates.
    Roots() {
        // From getdents(2).
        constexpr size_t length_offset = 16;
        constexpr size_t name_offset = 19;
        const File folder("/dev/shm", O_RDONLY | O_DIRECTORY);
        alignas(8) char entries[1024];
        for (long size = 0;
             folder && (size = syscall(SYS_getdents64, folder.get(), entries, sizeof entries)) > 0;) {
            uint16_t length = 0;
            for (const char* entry = entries; entry < entries + size; entry += length) {
                memcpy(&length, entry + length_offset, sizeof length);
                const char* name = entry + name_offset;
                char root[16] = "";
                if (strncmp(name, "braid-pool-", 11) == 0 && strstr(name, root_suffix) &&
                    readlinkat(folder.get(), name, root, sizeof root - 1) > 0)
                    add(static_cast<uint32_t>(atoi(root)));
            }
        }
    }

    bool is_empty() const { return count_ == 0; }
    bool may_have(uint32_t process) const {
        for (size_t index = 0; index < count_; ++index) {
            if (roots_[index] == process) return true;
        }
        return count_ == most_roots;
    }

private:
    static constexpr size_t most_roots = 64;

    void add(uint32_t process) {
        if (count_ < most_roots) roots_[count_++] = process;
    }

    uint32_t roots_[most_roots];
    size_t count_ = 0;
};

/// Anyone can listen under any name, so events go only to root, to this user, or to the one who ran sudo.
bool is_trusted(const ucred& peer, uint32_t ancestor) {
    const char* sudo_user = secure_getenv("SUDO_UID");
    return peer.uid == 0 || peer.uid == geteuid() ||
           (sudo_user && strtoul(sudo_user, nullptr, 10) == peer.uid &&
            static_cast<uint32_t>(peer.pid) == ancestor);
}

int ask_recorder_of(uint32_t ancestor, Invitation& invitation) {
    const File recorder(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    const InvitationAddress address(ancestor);
    ucred peer{};
    socklen_t size = sizeof peer;
    if (connect(recorder.get(), address.get(), address.size) != 0 ||
        getsockopt(recorder.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
        return -1;
    }
    Introduction introduction{.is_privileged = getauxval(AT_SECURE) != 0};
    prctl(PR_GET_NAME, introduction.name);
    const bool is_callers = introduction.is_privileged && peer.uid == getuid();
    if ((!is_trusted(peer, ancestor) && !is_callers) ||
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

}  // namespace

int ask_for_invitation(Invitation& invitation, bool is_expected) {
    const Roots roots;
    if (roots.is_empty() && !is_expected) return -1;
    constexpr int most_ancestors = 256;
    ProcessStatus status = read_status("/proc/self/stat");
    for (int asked = 0; status.id != 0 && asked < most_ancestors; ++asked) {
        const int pool =
            is_expected || roots.may_have(status.id) ? ask_recorder_of(status.id, invitation) : -1;
        if (pool >= 0) return pool;
        if (status.parent == 0) break;
        const uint32_t parent = status.parent;
        status = read_status(Path("/proc/%u/stat", parent));
        // With hidepid, another user's process cannot be seen, but may still be the recorder.
        status.id = parent;
    }
    return -1;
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
