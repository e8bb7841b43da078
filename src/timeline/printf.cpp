#include "timeline/printf.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdio>

namespace braid::timeline {
namespace {

constexpr int widest_conversion = 1024;

struct Specification {
    std::string flags;
    int width = 0;
    int precision = -1;
    Conversion conversion;
};

bool is_one_of(char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
}

std::string_view take_any(std::string_view& text, std::string_view letters) {
    const std::string_view taken = text.substr(0, text.find_first_not_of(letters));
    text.remove_prefix(taken.size());
    return taken;
}

unsigned take_position(std::string_view& text, PrintfDialect dialect) {
    unsigned position = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), position);
    const std::string_view rest = text.substr(end - text.data());
    if (dialect != PrintfDialect::mark || position == 0 || !rest.starts_with('$')) return 0;
    text = rest.substr(1);
    return position;
}

int take_width(std::string_view& text, const std::function<Value(const Conversion&)>& next_argument,
               PrintfDialect dialect) {
    if (text.starts_with('*')) {
        text.remove_prefix(1);
        const Value value = next_argument({.letter = 'd', .position = take_position(text, dialect)});
        if (!value.type().is_integer()) return 0;
        return std::clamp(static_cast<int>(value.as_signed()), -widest_conversion, widest_conversion);
    }
    int width = 0;
    for (const char digit : take_any(text, "0123456789")) {
        width = std::min(width * 10 + (digit - '0'), widest_conversion);
    }
    return width;
}

void append_padded(std::string& out, const Specification& wanted, std::string_view text) {
    const bool left = wanted.width < 0 || is_one_of('-', wanted.flags);
    const auto padding = std::max<std::ptrdiff_t>(std::abs(wanted.width) - std::ssize(text), 0);
    out.append(left ? 0 : padding, ' ').append(text).append(left ? padding : 0, ' ');
}

/// The format that the C library sees is built here, from checked parts alone.
template <typename Number>
void append_number(std::string& out, const Specification& wanted, const std::string& ending, Number number) {
    char text[2 * widest_conversion];
    const int size = std::snprintf(text, sizeof text, ("%" + wanted.flags + "*.*" + ending).c_str(),
                                   wanted.width, wanted.precision, number);
    out.append(text, std::clamp<std::size_t>(std::max(size, 0), 0, sizeof text - 1));
}

void append_integer(std::string& out, Specification wanted, const Value& value) {
    char letter = wanted.conversion.letter;
    const std::string_view length = wanted.conversion.length;
    // Narrow arguments reach printf as an int.
    const unsigned bits = length == "hh" ? 8 : length == "h" ? 16 : value.type().bits > 32 ? 64 : 32;
    const std::uint64_t number = value.as_unsigned() & (~std::uint64_t{0} >> (64 - bits));
    if (letter == 'c') return append_padded(out, wanted, std::string(1, static_cast<char>(number)));
    if (letter == 'p' || letter == 's') {
        wanted.flags += '#';
        letter = 'x';
    } else if (!is_one_of(letter, "diuoxX")) {
        letter = value.kind() == Kind::signed_integer ? 'd' : 'u';
    }
    const std::uint64_t argument = is_one_of(letter, "di") ? extend_sign(number, bits) : number;
    append_number(out, wanted, std::string("ll") + letter, static_cast<unsigned long long>(argument));
}

bool append_value(std::string& out, const Specification& wanted, const Value& value) {
    const char letter = wanted.conversion.letter;
    if (value.kind() == Kind::text) {
        const bool cut = (letter == 's' || letter == 'm') && wanted.precision >= 0;
        append_padded(out, wanted, value.as_text().substr(0, cut ? wanted.precision : std::string::npos));
    } else if (value.kind() == Kind::real) {
        append_number(out, wanted, {is_one_of(letter, "aAeEfFgG") ? letter : 'g'}, value.as_real());
    } else if (value.type().is_integer() || value.kind() == Kind::boolean) {
        append_integer(out, wanted, value);
    } else {
        return false;
    }
    return true;
}

}  // namespace

void format_printf(std::string& out, std::string_view format,
                   const std::function<Value(const Conversion&)>& next_argument, PrintfDialect dialect) {
    for (std::size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
        out += format.substr(0, percent);
        const std::string_view start = format.substr(percent);
        format.remove_prefix(percent + 1);

        const unsigned position = take_position(format, dialect);
        Specification wanted{.flags = std::string(take_any(format, "-+ #0'")),
                             .conversion = {.position = position}};
        wanted.width = take_width(format, next_argument, dialect);
        if (format.starts_with('.')) {
            format.remove_prefix(1);
            wanted.precision = take_width(format, next_argument, dialect);
        }
        Conversion& conversion = wanted.conversion;
        conversion.is_alternate = is_one_of('#', wanted.flags);
        conversion.length = take_any(format, "hlLqjzZt");
        if (!format.empty()) {
            conversion.letter = format.front();
            format.remove_prefix(1);
        }
        if (conversion.letter == 'p' && dialect == PrintfDialect::kernel) {
            const auto end =
                std::ranges::find_if_not(format, [](unsigned char c) { return std::isalnum(c); });
            conversion.extension = {format.begin(), end};
            format.remove_prefix(conversion.extension.size());
        }

        if (conversion.letter == '%') {
            out += '%';
        } else if (conversion.letter == 'n') {
            next_argument(conversion);
        } else if (!is_one_of(conversion.letter,
                              dialect == PrintfDialect::mark ? "diuoxXcspaAeEfFgGm" : "diuoxXcspaAeEfFgG") ||
                   !append_value(out, wanted, next_argument(conversion))) {
            out += start.substr(0, start.size() - format.size());
        }
    }
    out += format;
}

}  // namespace braid::timeline
