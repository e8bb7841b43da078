#pragma once

#include <nlohmann/json.hpp>

#include "support/process.hpp"

namespace braid::test {

using Json = nlohmann::json;

/// What `braid print --format jsonl` gave.
struct Printed {
    std::vector<Json> events;
    std::vector<Json> derived;  ///< The `braid:` events, which are not among the others.
    std::string warnings;

    /// The derived events with this name.
    std::vector<Json> named(std::string_view name) const;
    /// The value at a JSON pointer, such as `/fields/id`, in each event.
    Json column(const std::string& pointer) const;
};

/// Fails the test unless braid succeeds.
Printed print_trace(const std::string& path, Command options = {}, std::string_view input = {});

/// Prints a file that holds `content`.
Printed print_bytes(std::string_view content, Command options = {});

/// The lines that another tool prints. Fails the test unless it succeeds.
std::vector<std::string> peer_lines(const Command& command);

/// Expects each `name=value` of a peer's line to agree with the field of that name, and returns how many did.
/// A value that the peer shows by name, where the field is a number, is passed over.
int compare_named_values(const Json& fields, const std::string& line);

/// Copies of `content` that are cut or changed at `count` places are each written to `file`, and `trace` must
/// then be read to its end or refused with an Error. This runs in the test's own process, for speed.
void expect_survives_damage(const std::string& content, const std::string& file, const std::string& trace,
                            int count);

}  // namespace braid::test
