#include "base/error.hpp"

#include <system_error>

namespace braid {

std::string describe_errno(int code) {
    return std::generic_category().message(code);
}

void throw_errno(const std::string& action, int code) {
    throw Error(action + ": " + describe_errno(code));
}

}  // namespace braid
