#include "formats/tracepoint/printed.hpp"

#include <gtest/gtest.h>

#include <random>

#include "base/error.hpp"
#include "formats/registry.hpp"
#include "support/files.hpp"

namespace braid::test {
namespace {

/// Touches every byte that a value claims, so that a sanitizer sees a wrong bound.
std::uint64_t touch(const timeline::Value& value) {
    if (value.kind() == timeline::Kind::text) return std::hash<std::string_view>()(value.as_text());
    if (value.kind() != timeline::Kind::array && value.kind() != timeline::Kind::structure)
        return value.as_unsigned();
    std::uint64_t sum = 0;
    for (std::size_t index = 0; index < value.size(); ++index) {
        sum += touch(value[index]);
    }
    return sum;
}

/// False if it is refused.
bool read_everything(const std::string& trace) {
    formats::Context context{{}, timeline::Warnings(nullptr), {}};
    std::vector<formats::Source> sources;
    try {
        sources = formats::open_sources(trace, context);
    } catch (const Error&) {
        return false;
    }
    for (const auto& source : sources) {
        for (auto events = source.events->next(); !events.empty(); events = source.events->next()) {
            for (const auto& event : events) {
                touch(event.fields());
            }
        }
    }
    return true;
}

}  // namespace

std::vector<Json> Printed::named(std::string_view name) const {
    std::vector<Json> found;
    std::ranges::copy_if(derived, std::back_inserter(found),
                         [&](const Json& event) { return event["name"].get<std::string>() == name; });
    return found;
}

Json Printed::column(const std::string& pointer) const {
    Json values = Json::array();
    for (const Json& event : events) {
        values.push_back(event.value(Json::json_pointer(pointer), Json()));
    }
    return values;
}

Printed print_trace(const std::string& path, Command options, std::string_view input) {
    options.insert(options.begin(), {"print", path, "--format", "jsonl"});
    const Outcome outcome = run_braid(options, input);
    EXPECT_TRUE(outcome.status == 0 || (outcome.status == 1 && has_only_losses(path))) << outcome.errors;
    Printed printed{.warnings = outcome.errors};
    for (const auto& line : split_lines(outcome.output)) {
        Json event = Json::parse(line);
        (event["name"].get<std::string>().starts_with("braid:") ? printed.derived : printed.events)
            .push_back(std::move(event));
    }
    return printed;
}

Printed print_bytes(std::string_view content, Command options) {
    const TemporaryFolder folder;
    write_file(folder / "trace", content);
    return print_trace(folder / "trace", std::move(options));
}

std::vector<std::string> peer_lines(const Command& command) {
    const Outcome outcome = run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return split_lines(outcome.output);
}

int compare_named_values(const Json& fields, const std::string& line) {
    int compared = 0;
    for (const auto& [name, value] : fields.items()) {
        const auto place = line.find(" " + name + "=");
        if (place == std::string::npos || value.is_structured()) continue;
        const std::string shown = line.substr(place + name.size() + 2);
        if (value.is_string()) {
            const auto text = value.get<std::string>();
            EXPECT_TRUE((shown + " ").starts_with(text + " ")) << name << " is " << value << " in " << line;
        } else if (shown.find_first_of("-0123456789") == 0) {
            // The peers show a negative 32-bit `long` without its sign.
            const auto number = std::stoull(shown, nullptr, shown.starts_with("0x") ? 16 : 10);
            const bool lost_its_sign = value < 0 && number >> 31 == 1;
            EXPECT_EQ(lost_its_sign ? number - (1ULL << 32) : number, value.get<std::uint64_t>())
                << name << " in " << line;
        } else {
            continue;
        }
        ++compared;
    }
    return compared;
}

void expect_survives_damage(const std::string& content, const std::string& file, const std::string& trace,
                            int count) {
    std::mt19937 random(count);
    int read = 0;
    for (int round = 0; round < count; ++round) {
        std::string copy = content;
        // Most of a file with pages is padding, where a change would try nothing.
        const std::size_t place =
            std::min(copy.find_first_not_of('\0', random() % copy.size()), copy.size() - 1);
        if (round % 4 == 0) {
            copy.resize(place);
        } else {
            const std::size_t nearby = place - std::min<std::size_t>(place, random() % 8);
            copy[nearby] = round % 4 == 1 ? '\xff' : static_cast<char>(random());
        }
        write_file(file, copy);
        EXPECT_NO_THROW(read += read_everything(trace)) << "near offset " << place;
    }
    EXPECT_GT(read, count / 2);
}

}  // namespace braid::test
