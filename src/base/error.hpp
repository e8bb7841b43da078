#pragma once

#include <braid/error.hpp>

#include <cerrno>
#include <string>

namespace braid {

/// The request itself is wrong, as opposed to the input or the machine. Exit status 2.
class UsageError : public Error {
public:
    using Error::Error;
};

/// The C library's words for an `errno` value.
std::string describe_errno(int code = errno);

/// Throws "`action`: No such file or directory", and the like.
[[noreturn]] void throw_errno(const std::string& action, int code = errno);

}  // namespace braid
