#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace braid::kernel_abi {

/// What an argument of a system call is.
enum class Argument : std::uint8_t {
    unknown,  ///< Shown in hexadecimal
    address,
    size,
    offset,
    unsigned_int,
    signed_int,
    fd,
    /// A descriptor or AT_FDCWD, from which the next path counts.
    at,
    path,
    /// A name that the call stores and does not look up, such as a link's target.
    label,
    mode,

    // Each of the rest has named values.
    open_flags,
    fd_flags,  ///< Those of `open` without the access mode
    at_flags,
    unlink_flags,
    access_at_flags,
    statx_flags,
    access_mode,
    rename_flags,
    close_range_flags,
    fcntl_command,
    fcntl_argument,
    ioctl_command,
    lock_operation,
    whence,
    file_advice,
    allocate_flags,
    protection,
    map_flags,
    remap_flags,
    sync_flags,
    memory_advice,
    memfd_flags,
    family,
    socket_type,
    socket_flags,
    socket_level,
    message_flags,
    shutdown_how,
    clone_flags,
    wait_flags,
    signal,
    mask_how,
    futex_operation,
    epoll_operation,
    epoll_flags,
    eventfd_flags,
    random_flags,
    clock,
    resource,
};

/// What a call does with files, as far as its arguments do not say.
enum class Effect : std::uint8_t {
    none,
    reads,  ///< The result counts bytes.
    writes,
    copies_forward,  ///< From its first descriptor to its second.
    copies_backward,
    maps,
    opens,    ///< The result is a descriptor of its path.
    creates,  ///< The result is a descriptor of something without a path.
    accepts,  ///< The same, but the call is about its first descriptor.
    duplicates,
    /// It gives its socket an address.
    addresses,
    controls,
    closes,
    closes_range,
    enters,  ///< A new working directory
    changes_root,
    clones,
    unshares,
    executes,
    /// The result is an address.
    allocates,
};

inline constexpr std::size_t most_arguments = 6;
inline constexpr int working_directory = -100;

struct Signature {
    /// As in `syscalls:sys_enter_FUNCTION`.
    std::string_view function;
    std::array<Argument, most_arguments> arguments{};
    Effect effect = Effect::none;

    /// The index of the first argument of a kind, from `first` on.
    std::optional<std::size_t> find(Argument kind, std::size_t first = 0) const;
    bool is_text(std::size_t index) const {
        return arguments.at(index) == Argument::path || arguments.at(index) == Argument::label;
    }
    bool is_descriptor(std::size_t index) const {
        return arguments.at(index) == Argument::fd || arguments.at(index) == Argument::at;
    }
    bool concerns_files() const;
    bool copies() const { return effect == Effect::copies_forward || effect == Effect::copies_backward; }
    bool returns_descriptor() const { return effect >= Effect::opens && effect <= Effect::duplicates; }
};

/// Null for a call that has no entry.
const Signature* signature_of(std::string_view function);

/// The function of `syscalls:sys_enter_FUNCTION` or `syscalls:sys_exit_FUNCTION`; empty for any other event.
std::string_view function_of_event(std::string_view event);

/// What the argument with this place and the kernel's `name` is. `signature` may be null.
Argument kind_of_argument(const Signature* signature, std::size_t index, std::string_view name);

/// From Linux 6.19, a tracepoint copies what some arguments point to into a field `__ARGUMENT_val`. This
/// gives the argument's name, or nothing for any other field.
std::string_view copied_argument(std::string_view field);

/// Whether a result is the negative of an error's number.
inline bool is_error(std::int64_t result) {
    // The kernel's MAX_ERRNO.
    constexpr std::int64_t highest_error = 4095;
    return result < 0 && result >= -highest_error;
}

}  // namespace braid::kernel_abi
