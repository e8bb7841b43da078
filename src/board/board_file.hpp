#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace braid::board {

enum class Kind { etm3, ptm, etm4, funnel, replicator, etb, etf, tpiu };

/// As a board file spells it.
const char* kind_name(Kind kind);

inline constexpr std::uint64_t component_size = 4096;

struct Component {
    Kind kind = Kind::etm4;
    std::string name;
    std::string place;  ///< `file:line`
    /// A static funnel or replicator has none.
    std::optional<std::uint64_t> address;

    /// Where its trace goes, as an index into the board's components.
    std::optional<std::size_t> next;
    unsigned next_input = 0;
    unsigned output = 0;       ///< Of a replicator: the one that leads there.
    std::uint32_t inputs = 0;  ///< A bit for each that is in use.

    std::uint32_t trace_id = 0;
    std::string core;

    bool is_source() const { return kind <= Kind::etm4; }
    bool is_sink() const { return !next; }
    /// Throws an Error that starts with the component's line.
    [[noreturn]] void refuse(const std::string& problem) const;
};

struct Board {
    std::string memory = "/dev/mem";
    /// How long a wait may take, in nanoseconds.
    std::int64_t timeout = 1'000'000'000;
    std::vector<Component> components;

    const Component& sink_of(const Component& source) const;
};

/// Throws an Error with the line that is wrong. `path` is for messages.
Board parse_board(std::string_view text, const std::string& path);

}  // namespace braid::board
