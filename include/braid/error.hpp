#pragma once

#include <stdexcept>

namespace braid {

/// What braid's C++ libraries throw. The message gives the place and, where there is one, the remedy.
class __attribute__((visibility("default"))) Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace braid
