#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// What the recorder and its programs in the kernel share. None of it reaches the disk in this form.

namespace braid::record {

/// What to note of one system call. The places of arguments count from 1, and 0 is none.
struct CallPlan {
    /// In place of an argument: the call's path counts from the working directory.
    static constexpr std::uint8_t working_directory = 7;
    enum Exit : std::uint8_t { nothing, describe_result, describe_again, read_program_name };
    enum Extra : std::uint8_t {
        no_extra,
        /// The call may change the path of a file that any process has open.
        moves_files,
        /// It has a socket's address and its length where `connect` has them, or where `sendto` does.
        connects,
        sends_to,
    };

    std::uint8_t descriptors[2] = {};
    std::uint8_t strings[2] = {};
    std::uint8_t is_noted_at_entry = 0;
    std::uint8_t is_noted_at_exit = 0;
    Exit exit = nothing;
    Extra extra = no_extra;
};

/// The programs keep this for each thread that is recorded. Having one is what makes it so.
struct ThreadMemory {
    static constexpr std::int32_t slots = 128;

    /// Set for a command that is still the recorder's own code, until it is executed.
    std::uint64_t waits_for_exec;
    /// The number of the call that it is in, plus 1.
    std::uint64_t call;
    /// The strings that were not in memory at its entry.
    std::uint64_t unread[2];
    std::uint64_t token;
    std::int64_t first_descriptor;
    /// By the low bits of a descriptor: a hash of what was last said of it.
    std::uint64_t said[slots];
};

/// It is followed by `length` bytes.
struct Message {
    enum Kind : std::uint32_t {
        argument,
        /// A program cannot wait for a page. The kernel will, so a `late_argument` with this token may
        /// follow.
        unread_argument,
        late_argument,
        /// It is closed, or its path is too long.
        nameless,
        /// The parts of its path follow from the last to the first, each ending in a NUL.
        file,
        /// It is in no folder, and has one name.
        pseudo_file,
        /// The address of a Unix socket follows.
        socket,
        /// The `sockaddr` that an argument points to follows.
        destination,
    };
    static constexpr std::int32_t longest_path = 4096;
    static constexpr std::int32_t longest_name = 256;

    Kind kind;
    /// A descriptor, or the place of an argument.
    std::int32_t subject;
    std::uint64_t length;
    std::uint64_t token;
    std::uint64_t inode;
    std::uint64_t file_system;
    std::uint16_t family;
    std::uint16_t socket_type;
    std::uint16_t protocol;
    std::uint16_t local_port;
    /// These are in the network's order.
    std::uint16_t peer_port;
    std::uint8_t local_address[16];
    std::uint8_t peer_address[16];
};

/// As /proc/PID/fd shows it; empty if it has none.
std::string descriptor_name(const Message& message, std::string_view text);
/// Such as `TCP 127.0.0.1:40000->127.0.0.1:80`; empty for what is not a socket.
std::string socket_address(const Message& message, std::string_view text);
/// Such as `127.0.0.1:80` or `/run/app.sock`; empty for the `sockaddr` of any other family.
std::string destination_text(std::string_view bytes);

}  // namespace braid::record
