#include "recording/printf_format.hpp"

#include <string.h>

namespace braid::recording {

uint32_t FormatReader::take_number() {
    uint32_t number = 0;
    for (; *place_ >= '0' && *place_ <= '9'; ++place_) {
        number = number * 10 + static_cast<uint32_t>(*place_ - '0');
    }
    return number;
}

uint32_t FormatReader::take_position() {
    const char* const start = place_;
    const uint32_t position = take_number();
    const bool is_position = position != 0 && *place_ == '$';
    place_ = is_position ? place_ + 1 : start;
    is_positional_ = is_positional_ || is_position;
    return is_position ? position : 0;
}

Argument FormatReader::use(Argument argument, uint32_t position) {
    index_ = position ? position - 1 : index_ + 1;
    return argument;
}

Argument FormatReader::next() {
    for (;;) {
        if (!inside_) {
            place_ = strchrnul(place_, '%');
            if (!*place_) return Argument::none;
            ++place_;
            inside_ = true;
            text_ = Argument::text;
            precision_ = 0;
            position_ = take_position();
        }
        place_ += strspn(place_, "-+ #'I0123456789");
        if (*place_ == '.') {
            text_ = *++place_ == '*' ? Argument::text_within_previous : Argument::text_within_precision;
            precision_ = take_number();
        }
        if (*place_ == '*') {
            ++place_;
            use(Argument::signed_int, take_position());
            if (text_ == Argument::text_within_previous) precision_ = index_;
            return Argument::signed_int;
        }
        inside_ = false;
        if (*place_ != '%' && *place_ != 'm') return use(conversion(), position_);
        has_errno_ = has_errno_ || *place_ == 'm';
        ++place_;
    }
}

Argument FormatReader::conversion() {
    const char* modifier = place_;
    place_ += strspn(place_, "hlqjzZtL");
    const bool modified = place_ != modifier && *modifier != 'h';
    const bool longest = modified && (strchr("qjL", *modifier) || strncmp(modifier, "ll", 2) == 0);
    const char letter = *place_;
    if (letter) ++place_;
    switch (letter) {
        case 'd':
        case 'i':
            return longest ? Argument::signed_64 : modified ? Argument::signed_long : Argument::signed_int;
        case 'u':
        case 'o':
        case 'x':
        case 'X':
        case 'b':
        case 'B':
            return longest    ? Argument::unsigned_64
                   : modified ? Argument::unsigned_long
                              : Argument::unsigned_int;
        case 'c':
        case 'C':
            return Argument::signed_int;
        case 's':
            return modified ? Argument::pointer : text_;
        case 'S':
        case 'p':
        case 'n':
            return Argument::pointer;
        default:
            if (letter && strchr("aAeEfFgG", letter)) return longest ? Argument::long_real : Argument::real;
            place_ += strlen(place_);
            return Argument::none;
    }
}

}  // namespace braid::recording
