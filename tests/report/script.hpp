#pragma once

#include <nlohmann/json.hpp>

#include "support/recording.hpp"

namespace braid::test {

using Json = nlohmann::ordered_json;

/// Writes a trace of any tracer's events, so that what braid should make of it is known.
class Script {
public:
    struct Who {
        std::int32_t tid = -1;
        std::int32_t cpu = -1;
        std::int32_t pid = 100;
    };

    explicit Script(std::string host = "box") : host_(std::move(host)) {}

    /// Fields are integers or text. The role follows from the name, as in a recording; spans with an `id`
    /// cross threads.
    void add(std::int64_t time, Who who, const std::string& name, const Json& fields = Json::object());
    void span(std::int64_t begin, std::int64_t end, std::int32_t tid, const std::string& name,
              const Json& fields = Json::object());

    /// Returns the trace, with its events in order of time.
    std::string write();
    std::string operator/(std::string_view name) const { return folder_ / name; }

private:
    TemporaryFolder folder_;
    std::string host_;
    std::map<std::string, std::size_t> classes_;
    std::multimap<std::int64_t, std::string> events_;
};

/// The output of a command, which throws Error unless it succeeds.
std::string output_of(const Command& command);
Command braid_command(const Command& arguments);

Json report_of(const Command& arguments);
/// An empty object if there is none.
Json row_with(const Json& rows, const char* key, const Json& value);
/// Each key of `expected` is a path into `actual`.
void expect_values(const Json& actual, const std::string& expected);

void add_switch(Script& script, std::int64_t time, Script::Who from, std::int32_t to, int state,
                std::int32_t from_in_kernel = -1);

}  // namespace braid::test
