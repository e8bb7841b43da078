#include "formats/ctf/tsdl_lexer.hpp"

#include <charconv>

#include "base/error.hpp"

namespace braid::ctf {
namespace {

bool is_decimal(char letter) {
    return letter >= '0' && letter <= '9';
}

bool is_word_letter(char letter) {
    return ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || letter == '_' || is_decimal(letter) ||
           (letter & 0x80) != 0;
}

/// Takes what follows a backslash.
char take_escape(std::string_view& text) {
    const bool hexadecimal = text.starts_with('x');
    const std::string_view digits = hexadecimal ? text.substr(1, 2) : text.substr(0, 3);
    unsigned code = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), code, hexadecimal ? 16 : 8);
    if (error == std::errc()) {
        text = {end, text.end()};
        return static_cast<char>(code);
    }
    const char letter = text.front();
    text.remove_prefix(1);
    const std::size_t known = std::string_view("abfnrtv").find(letter);
    return known == std::string_view::npos ? letter : "\a\b\f\n\r\t\v"[known];
}

}  // namespace

void TsdlLexer::skip_space() {
    while (start_ < text_.size()) {
        const char letter = text_[start_];
        if (letter == ' ' || (letter >= '\t' && letter <= '\r')) {
            ++start_;
        } else if (text_.substr(start_).starts_with("//")) {
            start_ = std::min(text_.find('\n', start_), text_.size());
        } else if (text_.substr(start_).starts_with("/*")) {
            const std::size_t end = text_.find("*/", start_ + 2);
            if (end == std::string_view::npos) throw Error("this comment does not end");
            start_ = end + 2;
        } else {
            return;
        }
    }
}

void TsdlLexer::advance() {
    start_ += spelling_.size();
    skip_space();
    const std::string_view rest = text_.substr(start_);
    std::size_t size = 1;
    if (rest.empty()) {
        token_ = Token::end;
    } else if (is_word_letter(rest[0])) {
        token_ = is_decimal(rest[0]) ? Token::number : Token::word;
        while (size < rest.size() && is_word_letter(rest[size])) {
            ++size;
        }
    } else if (rest[0] == '"' || rest[0] == '\'') {
        token_ = Token::string;
        while (size < rest.size() && rest[size] != rest[0]) {
            size += rest[size] == '\\' ? 2 : 1;
        }
        if (++size > rest.size()) throw Error("this string does not end");
    } else {
        token_ = Token::symbol;
        size = rest.starts_with(":=") ? 2 : rest.starts_with("...") ? 3 : 1;
    }
    spelling_ = rest.substr(0, size);
}

void TsdlLexer::expect(std::string_view spelling) {
    if (!accept(spelling)) fail_expecting("'" + std::string(spelling) + "'");
}

std::string_view TsdlLexer::take_word() {
    if (token_ != Token::word) fail_expecting("a name");
    const std::string_view word = spelling_;
    advance();
    return word;
}

std::string TsdlLexer::take_path() {
    std::string path(take_word());
    while (accept(".")) {
        path.append(".").append(take_word());
    }
    return path;
}

__int128_t TsdlLexer::take_number() {
    const bool negative = !accept("+") && accept("-");
    if (token_ != Token::number) fail_expecting("a number");
    std::string_view digits = spelling_.substr(0, spelling_.find_last_not_of("uUlL") + 1);
    const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
    const int base = hexadecimal ? 16 : digits.starts_with('0') ? 8 : 10;
    if (hexadecimal) digits.remove_prefix(2);
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
    if (error != std::errc() || end != digits.end()) fail_expecting("a number of at most 64 bits");
    advance();
    return negative ? -__int128_t{number} : number;
}

std::string TsdlLexer::take_string() {
    std::string result;
    for (std::string_view rest = spelling_.substr(1, spelling_.size() - 2); !rest.empty();) {
        const char letter = rest.front();
        rest.remove_prefix(1);
        result += letter == '\\' ? take_escape(rest) : letter;
    }
    advance();
    return result;
}

void TsdlLexer::fail_expecting(const std::string& wanted) const {
    const std::string found = token_ == Token::end   ? "the end of the file"
                              : spelling_[0] == '\0' ? "a zero byte"
                                                     : "'" + std::string(spelling_.substr(0, 40)) + "'";
    throw Error("expected " + wanted + " but found " + found);
}

}  // namespace braid::ctf
