#include "record/files/messages.hpp"

#include <arpa/inet.h>
#include <linux/magic.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/scan.hpp"

namespace braid::record {
namespace {

/// PID_FS_MAGIC, from Linux 6.9
constexpr std::uint64_t file_system_of_pidfds = 0x50494446;

std::string endpoint_text(int family, const std::uint8_t* address, std::uint16_t port) {
    char text[INET6_ADDRSTRLEN] = "";
    inet_ntop(family, address, text, sizeof text);
    return (family == AF_INET6 ? "[" + std::string(text) + "]" : text) + ":" + std::to_string(port);
}

std::string unix_name(std::string_view text) {
    std::string name(text.starts_with('\0') ? text : take_until(text, '\0'));
    // An abstract name, as `ss` shows it.
    std::ranges::replace(name, '\0', '@');
    return name;
}

}  // namespace

std::string descriptor_name(const Message& message, std::string_view text) {
    const auto numbered = [&](const char* kind) {
        return kind + (":[" + std::to_string(message.inode) + "]");
    };
    if (message.kind == Message::socket) return numbered("socket");
    if (message.kind == Message::file) {
        std::string path;
        while (!text.empty()) {
            path.insert(0, take_until(text, '\0')).insert(0, "/");
        }
        return path.empty() ? "/" : path;
    }
    if (message.kind != Message::pseudo_file) return {};
    const std::string name(take_until(text, '\0'));
    switch (message.file_system) {
        case PIPEFS_MAGIC:
            return numbered("pipe");
        case ANON_INODE_FS_MAGIC:
            return "anon_inode:" + name;
        case file_system_of_pidfds:
            return "anon_inode:[pidfd]";
        default:
            return name.starts_with("memfd:") ? "/" + name : "";
    }
}

std::string socket_address(const Message& message, std::string_view text) {
    if (message.kind != Message::socket) return {};
    if (message.family == AF_NETLINK) return "NETLINK";
    if (message.family == AF_UNIX) return text.empty() ? "UNIX" : "UNIX " + unix_name(text);
    if (message.family != AF_INET && message.family != AF_INET6) return {};
    const bool is_raw = message.socket_type == SOCK_RAW;
    std::string address = !is_raw && message.protocol == IPPROTO_TCP   ? "TCP"
                          : !is_raw && message.protocol == IPPROTO_UDP ? "UDP"
                                                                       : "IP";
    if (is_raw || message.local_port == 0) return address;
    address += " " + endpoint_text(message.family, message.local_address, message.local_port);
    if (message.peer_port != 0)
        address += "->" + endpoint_text(message.family, message.peer_address, ntohs(message.peer_port));
    return address;
}

std::string destination_text(std::string_view bytes) {
    if (bytes.size() < sizeof(sa_family_t)) return {};
    const auto family = load<sa_family_t>(bytes.data(), std::endian::native);
    if (family == AF_UNIX) return unix_name(bytes.substr(sizeof family));
    const bool is_version_6 = family == AF_INET6;
    const std::size_t place =
        is_version_6 ? offsetof(sockaddr_in6, sin6_addr) : offsetof(sockaddr_in, sin_addr);
    const std::size_t size = is_version_6 ? sizeof(in6_addr) : sizeof(in_addr);
    if ((family != AF_INET && !is_version_6) || bytes.size() < place + size) return {};
    return endpoint_text(family, reinterpret_cast<const std::uint8_t*>(&bytes[place]),
                         load<std::uint16_t>(&bytes[offsetof(sockaddr_in, sin_port)], std::endian::big));
}

}  // namespace braid::record
