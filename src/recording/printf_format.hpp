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

/// Steps through the uses of a format's arguments. It stops at what it does not know.
class FormatReader {
public:
    explicit FormatReader(const char* format) : place_(format) {}

    Argument next();
    /// Which argument the last use was of, from 0.
    uint32_t index() const { return index_; }
    /// Of the last `text_within_precision`. For a `text_within_previous`, the index of the argument that
    /// gives it.
    uint32_t precision() const { return precision_; }

    /// Whether there has been a `%m`, and whether a `%1$d`.
    bool has_errno() const { return has_errno_; }
    bool is_positional() const { return is_positional_; }

private:
    Argument conversion();
    uint32_t take_number();
    /// Zero if there is none.
    uint32_t take_position();
    Argument use(Argument argument, uint32_t position);

    const char* place_;
    bool inside_ = false;
    Argument text_ = Argument::text;
    uint32_t precision_ = 0;
    /// Of the conversion that is being read.
    uint32_t position_ = 0;
    uint32_t index_ = UINT32_MAX;
    bool has_errno_ = false;
    bool is_positional_ = false;
};

}  // namespace braid::recording
