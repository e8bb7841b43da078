#include "base/escape.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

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

/// Copies the start of `text` by words, as far as nothing needs escaping, and returns how far that was.
[[gnu::always_inline]] inline std::size_t copy_plain(char*& out, std::string_view text) {
    const auto copy = [&]<typename Word>(Word word, std::size_t place) {
        std::memcpy(&word, text.data() + place, sizeof word);
        std::memcpy(out + place, &word, sizeof word);
        return std::uint64_t{word};
    };
    std::size_t done = 0;
    if (text.size() >= 8) {
        while (done + 8 < text.size() && !escapes_in(copy(std::uint64_t{}, done))) {
            done += 8;
        }
        if (done + 8 >= text.size() && !escapes_in(copy(std::uint64_t{}, text.size() - 8)))
            done = text.size();
    } else if (text.size() >= 4) {
        if (!escapes_in(copy(std::uint32_t{}, 0) << 32 | copy(std::uint32_t{}, text.size() - 4)))
            done = text.size();
    }
    out += done;
    return done;
}

/// U+2028 to U+202E and U+2066 to U+2069 break a line, or turn the direction of what follows them.
bool rearranges_text(std::string_view character) {
    return (character >= "\xE2\x80\xA8" && character <= "\xE2\x80\xAE") ||
           (character >= "\xE2\x81\xA6" && character <= "\xE2\x81\xA9");
}

template <bool json>
char* escape_text(char* out, std::string_view text, bool quoted) {
    constexpr std::string_view prefix = json ? "\\u00" : "\\x";
    for (std::size_t index = copy_plain(out, text); index < text.size(); ++index) {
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
            const std::string_view character = text.substr(index, length);
            const auto second = static_cast<unsigned char>(character[1]);
            if (byte == 0xC2 && second < 0xA0) {
                // U+0080 to U+009F are control characters too; one of them starts an escape sequence.
                out = put_code(out, "\\u00", second);
            } else if (byte == 0xE2 && rearranges_text(character)) {
                out = put_code(out, "\\u20", static_cast<unsigned char>(second << 6 | (character[2] & 0x3F)));
            } else {
                out = put_text(out, character);
            }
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

std::string_view as_utf8(std::string_view text, std::string& copy) {
    std::size_t copied = 0;
    for (std::size_t index = 0; index < text.size(); ++index) {
        if (static_cast<unsigned char>(text[index]) < 0x80) continue;
        if (const std::size_t length = multibyte_length(text.substr(index))) {
            index += length - 1;
            continue;
        }
        if (copied == 0) copy.clear();
        copy.append(text, copied, index - copied).append("\xEF\xBF\xBD");
        copied = index + 1;
    }
    return copied == 0 ? text : copy.append(text, copied);
}

std::string json_string(std::string_view text) {
    std::string result(text.size() * longest_escape + 1, '"');
    result.resize(escape_for_json(result.data() + 1, text) - result.data());
    return result + '"';
}

}  // namespace braid
