#include "base/escape.hpp"

#include <algorithm>

namespace braid {
namespace {

/// The length of the well-formed multi-byte character that starts `text`, or 0 (Unicode, table 3-7).
std::size_t multibyte_length(std::string_view text) {
    const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(text[index]); };
    const unsigned lead = byte(0);
    const std::size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
    const unsigned lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (byte(1) < lowest || byte(1) > highest) return 0;
    for (std::size_t index = 2; index < length; ++index) {
        if ((byte(index) & 0xC0) != 0x80) return 0;
    }
    return length;
}

char* put_text(char* out, std::string_view text) {
    return std::copy(text.begin(), text.end(), out);
}

char* put_code(char* out, std::string_view prefix, unsigned char code) {
    constexpr std::string_view digits = "0123456789abcdef";
    out = put_text(out, prefix);
    *out++ = digits[code >> 4];
    *out++ = digits[code & 15];
    return out;
}

template <bool json>
char* escape_text(char* out, std::string_view text, bool quoted) {
    constexpr std::string_view prefix = json ? "\\u00" : "\\x";
    for (std::size_t index = 0; index < text.size(); ++index) {
        const auto byte = static_cast<unsigned char>(text[index]);
        if (byte >= 0x20 && byte < 0x7F) [[likely]] {
            if (quoted && (byte == '"' || byte == '\\')) *out++ = '\\';
            *out++ = static_cast<char>(byte);
        } else if (byte == '\n' || byte == '\t' || byte == '\r') {
            out = put_text(out, byte == '\n' ? "\\n" : byte == '\t' ? "\\t" : "\\r");
        } else if (byte < 0x80) {
            out = put_code(out, prefix, byte);
        } else if (const std::size_t length = multibyte_length(text.substr(index)); length == 0) {
            out = json ? put_text(out, "\\ufffd") : put_code(out, prefix, byte);
        } else {
            // U+0080 to U+009F are control characters too; one of them starts an escape sequence.
            const auto second = static_cast<unsigned char>(text[index + 1]);
            const bool control = byte == 0xC2 && second < 0xA0;
            out = control ? put_code(out, "\\u00", second) : put_text(out, text.substr(index, length));
            index += length - 1;
        }
    }
    return out;
}

}  // namespace

char* escape_for_terminal(char* out, std::string_view text, bool quoted) {
    return escape_text<false>(out, text, quoted);
}

char* escape_for_json(char* out, std::string_view text) {
    return escape_text<true>(out, text, true);
}

std::string terminal_text(std::string_view text) {
    std::string result(text.size() * longest_escape, '\0');
    result.resize(escape_for_terminal(result.data(), text) - result.data());
    return result;
}

std::string json_string(std::string_view text) {
    std::string result(text.size() * longest_escape + 1, '"');
    result.resize(escape_for_json(result.data() + 1, text) - result.data());
    return result + '"';
}

}  // namespace braid
