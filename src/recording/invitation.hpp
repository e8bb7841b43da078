#pragma once

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "recording/mailbox.hpp"
#include "recording/system.hpp"

// How a tracer finds its recorder when the environment does not say, or the pool cannot be opened by its
// path.

namespace braid::recording {

/// A command inherits the pool under this number, which shell scripts leave alone.
inline constexpr int inherited_pool = 1000;

/// Beside its pool, a recorder puts a socket that serves the descendants of one process, and a link that
/// holds `PROCESS NAMESPACE`. So a program that nobody records need not try any socket.
inline constexpr char door_suffix[] = ".door";
inline constexpr char root_suffix[] = ".root";

struct InvitationAddress {
    /// An abstract socket that does the same, for those with another /dev/shm.
    explicit InvitationAddress(uint32_t root) {
        measure(1 + snprintf(name.sun_path + 1, sizeof name.sun_path - 1, "braid-recorder-of-%u", root));
    }
    explicit InvitationAddress(const char* pool_path) {
        measure(snprintf(name.sun_path, sizeof name.sun_path, "%.100s%s", pool_path, door_suffix));
    }

    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&name); }

    sockaddr_un name{.sun_family = AF_UNIX};
    socklen_t size = 0;

private:
    void measure(int length) {
        size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + static_cast<size_t>(length));
    }
};

/// What a tracer sends once it has connected.
struct Introduction {
    /// It is set-uid, and so wants no invitation. It only lets the recording name it.
    uint32_t is_privileged = 0;
    char name[16] = "";
};

/// What the recorder sends to a descendant that connects, along with the pool's descriptor.
struct Invitation {
    char pool_path[sizeof Mailbox::pool_path];
    /// As BRAID_CLOCK_FILE.
    char clock_path[longest_path];
};

/// A message that carries one descriptor.
struct DescriptorMessage {
    DescriptorMessage(void* data, size_t size) : content{data, size} {
        header.msg_iov = &content;
        header.msg_iovlen = 1;
        header.msg_control = control;
        header.msg_controllen = sizeof control;
    }
    DescriptorMessage(const DescriptorMessage&) = delete;
    DescriptorMessage& operator=(const DescriptorMessage&) = delete;

    cmsghdr& rights() { return *reinterpret_cast<cmsghdr*>(control); }

    void send(int socket, int descriptor) {
        rights().cmsg_level = SOL_SOCKET;
        rights().cmsg_type = SCM_RIGHTS;
        rights().cmsg_len = CMSG_LEN(sizeof descriptor);
        __builtin_memcpy(CMSG_DATA(&rights()), &descriptor, sizeof descriptor);
        sendmsg(socket, &header, MSG_NOSIGNAL | MSG_DONTWAIT);
    }

    iovec content;
    alignas(cmsghdr) unsigned char control[CMSG_SPACE(sizeof(int))] = {};
    msghdr header{};
};

}  // namespace braid::recording
