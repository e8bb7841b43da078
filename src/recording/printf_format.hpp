#pragma once

#include <stdint.h>

namespace braid::recording {

/// What a printf format takes from its arguments.
enum class Argument : uint16_t {
    none,
    signed_int,
    unsigned_int,
    signed_long,
    unsigned_long,
    signed_64,
    unsigned_64,
    real,
    long_real,
    pointer,
    text,
    /// `%.*s`: the argument before gives its greatest length.
    text_within_previous,
    /// `%.8s`: the format does.
    text_within_precision,
};

/// Steps through a format's arguments. It stops at what it does not know, such as `%1$d`.
class FormatReader {
public:
    explicit FormatReader(const char* format) : place_(format) {}

    Argument next();
    /// Of the last `text_within_precision`.
    uint32_t precision() const { return precision_; }

private:
    Argument conversion();

    const char* place_;
    bool inside_ = false;
    Argument text_ = Argument::text;
    uint32_t precision_ = 0;
};

}  // namespace braid::recording
