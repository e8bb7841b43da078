#include <gtest/gtest.h>

#include <algorithm>
#include <charconv>
#include <cstdio>

#include "base/folder.hpp"
#include "query/traces.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "timeline/merge.hpp"

namespace braid::test {
namespace {

using timeline::Kind;

/// For an empty string, babeltrace2 2.0.4 may print what an earlier event had in that field.
constexpr char any_text = '\1';

/// As babeltrace2 prints a value that is declared with `type`.
std::string pretty(const timeline::Type& declared, const timeline::Value& value) {
    const timeline::Type& type = value.type();
    if (declared.kind == Kind::variant) return "{ " + pretty(type, value) + " }";
    std::string text;
    char digits[80];
    if (type.is_integer()) {
        const std::uint64_t bits = value.as_unsigned() & (~std::uint64_t{0} >> (64 - type.bits));
        std::snprintf(digits, sizeof digits, "0x%llX", static_cast<unsigned long long>(bits));
        std::string number = type.base == 16                     ? digits
                             : type.kind == Kind::signed_integer ? std::to_string(value.as_signed())
                                                                 : std::to_string(bits);
        if (type.base == 2) {
            number.assign(digits, std::to_chars(digits, std::end(digits), bits, 2).ptr);
            number = "0b" + std::string(type.bits - number.size(), '0') + number;
        }
        if (type.labels.empty()) return number;
        for (const timeline::Label& label : type.labels) {
            if (type.covers(label, value.as_unsigned()))
                text += (text.empty() ? "\"" : ", \"") + label.name + '"';
        }
        return "( " + (text.empty() ? "<unknown>" : text) + " : container = " + number + " )";
    }
    if (type.kind == Kind::real)
        return {digits, digits + std::snprintf(digits, sizeof digits, "%g", value.as_real())};
    if (type.kind == Kind::text) {
        if (value.as_text().empty()) return {'"', any_text, '"'};
        for (const char letter : value.as_text()) {
            const std::size_t special = std::string_view("\\'\"?\n\t").find(letter);
            text +=
                special == std::string::npos ? std::string{letter} : std::string{'\\', "\\'\"?nt"[special]};
        }
        return '"' + text + '"';
    }
    const bool is_array = type.kind == Kind::array;
    for (std::size_t index = 0; index < value.size(); ++index) {
        if (!is_array && type.fields[index].use != timeline::Field::Use::payload) continue;
        text += (index == 0 ? " " : ", ") +
                (is_array ? "[" + std::to_string(index) + "]" : type.fields[index].name);
        text += " = " + pretty(is_array ? *type.element : *type.fields[index].type, value[index]);
    }
    return is_array ? "[" + text + " ]" : "{" + text + " }";
}

/// The parts that babeltrace2's line for this event must hold: its start, its end, and others between.
std::vector<std::string> expected_parts(const timeline::Event& event) {
    char time[40] = "";
    if (event.time != timeline::no_time) {
        std::snprintf(time, sizeof time, "[%lld.%09lld]", event.time / 1'000'000'000LL,
                      event.time % 1'000'000'000LL);
    }
    const std::string payload = pretty(*event.event_class->type, event.fields());
    std::vector<std::string> parts{time, payload == "{ }" ? "" : payload, event.event_class->name + ": "};
    if (event.cpu != timeline::no_id) parts.push_back(" = " + std::to_string(event.cpu));
    for (const timeline::Field& field : event.event_class->fields()) {
        if (field.use != timeline::Field::Use::payload) {
            parts.push_back(field.name + " = " + pretty(*field.type, event[field]));
        }
    }
    for (std::size_t index = 1; index < parts.size(); ++index) {
        for (std::size_t gap = 0; (gap = parts[index].find(any_text)) != std::string::npos;) {
            parts.push_back(parts[index].substr(0, gap));
            parts[index].erase(0, gap + 1);
        }
    }
    return parts;
}

void expect_same_as_babeltrace(const std::string& path, const Outcome& peer) {
    std::vector<std::string> lines = split_lines(peer.output);
    query::Traces traces({path}, {}, {}, {});
    const auto stream = timeline::merge(traces.take_timeline().streams);
    auto next_line = lines.begin();
    for (std::span<timeline::Event> events; !(events = stream->next()).empty();) {
        for (const timeline::Event& event : events) {
            if (event.event_class->is_derived) continue;
            const std::vector<std::string> parts = expected_parts(event);
            const auto agrees = [&](const std::string& line) {
                return line.starts_with(parts[0]) && line.ends_with(parts[1]) &&
                       std::ranges::all_of(parts,
                                           [&](auto& part) { return line.find(part) != std::string::npos; });
            };
            // Events of one time may come in either order.
            const auto found = std::find_if(next_line, lines.end(), agrees);
            ASSERT_NE(next_line, lines.end());
            ASSERT_TRUE(found != lines.end() && next_line->starts_with(parts[0]))
                << *next_line << "\n"
                << testing::PrintToString(parts);
            std::iter_swap(next_line++, found);
        }
    }
    EXPECT_EQ(next_line, lines.end());
    EXPECT_FALSE(traces.context().warnings.found_damage());
}

TEST(CtfCorpus, ValuesAndTimesEqualBabeltrace2s) {
    SKIP_WITHOUT_CORPUS();
    int compared = 0;
    for (const FolderEntry& trace : list_folder(corpus_path("ctf1"))) {
        SCOPED_TRACE(trace.name);
        // It aborts on this one.
        if (trace.name == "meta-ctx-sequence") continue;
        const Outcome peer = run({"babeltrace2", "--clock-seconds", "--no-delta", trace.path});
        if (peer.status != 0) continue;
        expect_same_as_babeltrace(trace.path, peer);
        ++compared;
    }
    EXPECT_GE(compared, 40);
}

TEST(CtfCorpus, Version2TracesEqualTheirTwins) {
    SKIP_WITHOUT_CORPUS();
    int compared = 0;
    for (const FolderEntry& trace : list_folder(corpus_path("ctf2"))) {
        const Outcome found = run_braid({"print", "--strict", "--format", "jsonl", trace.path});
        EXPECT_EQ(found.status, has_only_losses(trace.path) ? 1 : 0) << found.errors;
        if (list_folder_if_any(corpus_path("ctf1/" + trace.name)).empty()) continue;
        const Outcome twin = run_braid({"print", "--format", "jsonl", corpus_path("ctf1/" + trace.name)});
        EXPECT_EQ(twin.status, 0) << twin.errors;
        EXPECT_TRUE(found.output == twin.output) << trace.name << "\n"
                                                 << found.output.substr(0, 900) << "\n"
                                                 << twin.output.substr(0, 900);
        ++compared;
    }
    EXPECT_GE(compared, 20);
}

TEST(CtfCorpus, AWindowHoldsWhatAFullScanFindsThere) {
    SKIP_WITHOUT_CORPUS();
    for (const char* name : {"lttng-tracefile-rotation", "session-rotation", "hello-lost", "lttng-crash"}) {
        const std::string path = corpus_path(std::string("ctf1/") + name);
        const std::vector<std::string> all =
            split_lines(run_braid({"print", "--format", "csv", path}).output);
        const auto time_of = [](const std::string& line) { return line.substr(0, line.find(',')); };
        ASSERT_GT(all.size(), 100U);
        const std::string from = time_of(all[all.size() * 6 / 10]);
        const std::string to = time_of(all[all.size() * 9 / 10]);
        std::vector<std::string> expected{all.front()};
        std::ranges::copy_if(all, std::back_inserter(expected), [&](const std::string& line) {
            return time_of(line) >= from && time_of(line) <= to;
        });
        const Outcome window =
            run_braid({"print", "--format", "csv", "--from", "@" + from, "--to", "@" + to, path});
        EXPECT_TRUE(split_lines(window.output) == expected) << name;
    }
}

}  // namespace
}  // namespace braid::test
