#include "formats/snapshot/ini.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/mapped_file.hpp"

namespace braid::snapshot {
namespace {

constexpr std::string_view blanks = " \t";

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string unquoted(std::string_view text) {
    text = trimmed(text);
    const bool quoted =
        text.size() >= 2 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

/// The first place outside double quotes that `wanted` accepts, or the end.
template <class Predicate>
std::size_t find_unquoted(std::string_view text, Predicate wanted) {
    bool quoted = false;
    for (std::size_t place = 0; place < text.size(); ++place) {
        quoted ^= text[place] == '"';
        if (!quoted && wanted(place)) return place;
    }
    return text.size();
}

/// A file's name may hold `#`, so that only starts a comment after a blank.
std::string_view without_comment(std::string_view line) {
    return trimmed(line.substr(0, find_unquoted(line, [&](std::size_t place) {
                                   return line[place] == ';' ||
                                          (line[place] == '#' &&
                                           (place == 0 || blanks.find(line[place - 1]) != blanks.npos));
                               })));
}

}  // namespace

std::string lower_case(std::string_view text) {
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    }
    return result;
}

bool same_name(std::string_view one, std::string_view other) {
    return one.size() == other.size() && lower_case(one) == lower_case(other);
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
    const bool is_hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    if (is_hexadecimal) text.remove_prefix(2);
    std::uint64_t value = 0;
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), value, is_hexadecimal ? 16 : 10);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
    return value;
}

std::string Entry::text() const {
    return unquoted(value);
}

std::vector<std::string> Entry::list() const {
    std::vector<std::string> items;
    for (std::string_view rest = value; !rest.empty();) {
        const std::size_t comma = find_unquoted(rest, [&](std::size_t index) { return rest[index] == ','; });
        if (std::string item = unquoted(rest.substr(0, comma)); !item.empty())
            items.push_back(std::move(item));
        rest.remove_prefix(std::min(comma + 1, rest.size()));
    }
    return items;
}

std::uint64_t Entry::number() const {
    if (const auto parsed = parse_number(text())) return *parsed;
    throw Error(place + ": " + key + " must be a number such as 4096 or 0x1000, not '" + text() + "'");
}

const Entry* Section::find(std::string_view key) const {
    const auto found = std::find_if(entries.rbegin(), entries.rend(),
                                    [&](const Entry& entry) { return same_name(entry.key, key); });
    return found == entries.rend() ? nullptr : &*found;
}

std::string Section::text(std::string_view key) const {
    const Entry* entry = find(key);
    return entry == nullptr ? "" : entry->text();
}

IniFile::IniFile(const std::string& path, std::vector<std::string>& warnings) {
    const MappedFile file(path);
    std::string_view rest = file.text();
    if (rest.starts_with("\xff\xfe") || rest.starts_with("\xfe\xff")) {
        throw Error(path + " is in UTF-16; save it as UTF-8");
    }
    if (rest.find('\0') != rest.npos) throw Error(path + " is not a text file");
    if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
    for (int number = 1; !rest.empty(); ++number) {
        const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
        const std::string_view line = without_comment(rest.substr(0, end));
        rest.remove_prefix(std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size()));
        if (line.empty()) continue;
        const std::string place = path + ":" + std::to_string(number);
        const std::size_t equals = line.find('=');
        if (line.starts_with('[') && line.ends_with(']')) {
            sections_.push_back({unquoted(line.substr(1, line.size() - 2))});
        } else if (equals != line.npos && !sections_.empty()) {
            sections_.back().entries.push_back(
                {unquoted(line.substr(0, equals)), std::string(trimmed(line.substr(equals + 1))), place});
        } else {
            warnings.push_back(place + ": skipped a line that is neither [section] nor key=value within one");
        }
    }
}

Section IniFile::section(std::string_view name) const {
    Section merged = {std::string(name)};
    for (const Section& section : sections_) {
        if (!same_name(section.name, name)) continue;
        merged.entries.insert(merged.entries.end(), section.entries.begin(), section.entries.end());
    }
    return merged;
}

}  // namespace braid::snapshot
