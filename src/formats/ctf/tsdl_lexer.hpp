#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace braid::ctf {

/// Splits TSDL into tokens (CTF 1.8, appendix C.1), one ahead of the parser. Throws Error.
class TsdlLexer {
public:
    enum class Token : std::uint8_t { end, word, number, string, symbol };

    explicit TsdlLexer(std::string_view text) : text_(text) {}

    void advance();
    Token token() const { return token_; }
    std::string_view spelling() const { return spelling_; }
    std::size_t offset() const { return start_; }

    bool at(std::string_view spelling) const { return spelling_ == spelling; }
    bool accept(std::string_view spelling) {
        if (!at(spelling)) return false;
        advance();
        return true;
    }
    void expect(std::string_view spelling);

    std::string_view take_word();
    /// Words joined by dots.
    std::string take_path();
    /// With its sign; it fits 64 bits, signed or unsigned.
    __int128_t take_number();
    std::string take_string();

    [[noreturn]] void fail_expecting(const std::string& wanted) const;

private:
    void skip_space();

    std::string_view text_;
    std::size_t start_ = 0;
    Token token_ = Token::end;
    std::string_view spelling_;
};

}  // namespace braid::ctf
