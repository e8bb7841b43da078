#pragma once

#include <string>
#include <vector>

// A command as its parser describes it, and the two texts that are made from that.

namespace braid::manual {

struct Parameter {
    /// Such as `-o` and `--output`. A positional argument has none.
    std::vector<std::string> flags;
    /// Such as `DIR`. A switch has none.
    std::string value;
    std::vector<std::string> choices;
    std::string description;
    bool required = false;
    bool repeats = false;
};

struct Outline {
    /// With the commands above it: `braid abi check`.
    std::string path;
    std::string summary;
    std::vector<Parameter> arguments;
    std::vector<Parameter> options;
    std::vector<Outline> commands;
    std::string notes;
    /// Whether another program's command line may follow `--`.
    bool runs_command = false;

    std::string name() const { return path.substr(path.rfind(' ') + 1); }
};

/// Such as `braid-record`.
std::string page_name(const Outline& command);

/// In man(7) form. The commands of `program` get pages of their own; theirs are parts of those pages.
std::string manual_page(const Outline& program, const Outline& command);

/// The function `_braid_look_up`, which completion.bash calls.
std::string completion_table(const Outline& program);

}  // namespace braid::manual
