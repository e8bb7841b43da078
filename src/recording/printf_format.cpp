#include "recording/printf_format.hpp"

#include <string.h>

namespace braid::recording {

Argument FormatReader::next() {
    for (;;) {
        if (!inside_) {
            place_ = strchrnul(place_, '%');
            if (!*place_) return Argument::none;
            ++place_;
            inside_ = true;
            text_ = Argument::text;
        }
        place_ += strspn(place_, "-+ #'I0123456789");
        if (*place_ == '.') {
            text_ = *++place_ == '*' ? Argument::text_within_previous : Argument::text_within_precision;
            for (precision_ = 0; *place_ >= '0' && *place_ <= '9'; ++place_) {
                precision_ = precision_ * 10 + static_cast<uint32_t>(*place_ - '0');
            }
        }
        if (*place_ == '*') {
            ++place_;
            return Argument::signed_int;
        }
        inside_ = false;
        if (*place_ != '%' && *place_ != 'm') return conversion();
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
