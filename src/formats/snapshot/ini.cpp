#include "formats/snapshot/ini.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/mapped_file.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"

namespace braid::snapshot {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::size_t most_bytes = 16 << 20;
constexpr std::size_t most_lines = 200'000;
constexpr std::size_t most_skips_reported = 10;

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

bool same_name(std::string_view one, std::string_view other) {
    return one.size() == other.size() && to_lower(one) == to_lower(other);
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
    if (const auto parsed = to_number(text())) return *parsed;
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

IniFile::IniFile(const std::string& path, IniBudget& budget) {
    const MappedFile file(path);
    std::string_view rest = file.text();
    budget.bytes += rest.size();
    if (budget.bytes > most_bytes) {
        throw Error(path + ": the snapshot's .ini files exceed the limit of " +
                    std::to_string(most_bytes >> 20) + " MiB; check that this is one of them");
    }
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
        if (++budget.lines > most_lines) {
            throw Error(place + ": the snapshot's .ini files exceed the limit of " +
                        format_count(most_lines) + " lines; leave out the devices that have no trace");
        }
        const std::size_t equals = line.find('=');
        if (line.starts_with('[') && line.ends_with(']')) {
            sections_.push_back({unquoted(line.substr(1, line.size() - 2))});
        } else if (equals != line.npos && !sections_.empty()) {
            sections_.back().entries.push_back(
                {unquoted(line.substr(0, equals)), std::string(trimmed(line.substr(equals + 1))), place});
        } else if (++budget.skips <= most_skips_reported) {
            budget.warnings.push_back(place +
                                      ": skipped a line that is neither [section] nor key=value within one");
        } else if (budget.skips == most_skips_reported + 1) {
            budget.warnings.push_back(place + ": more lines are skipped, which are not listed");
        }
    }
    for (const Section& section : sections_) {
        Section& merged = merged_.try_emplace(to_lower(section.name), Section{section.name}).first->second;
        merged.entries.insert(merged.entries.end(), section.entries.begin(), section.entries.end());
    }
}

const Section& IniFile::section(std::string_view name) const {
    static const Section none;
    const auto found = merged_.find(to_lower(name));
    return found == merged_.end() ? none : found->second;
}

}  // namespace braid::snapshot
