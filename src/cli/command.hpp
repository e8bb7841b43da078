#pragma once

#include <CLI/CLI.hpp>

#include <functional>

namespace braid::cli {

/// Runs a command whose arguments have been parsed, and returns the exit status.
using Action = std::function<int()>;

/// Declares a command's options on its parser. Each lives in the file of the command's name.
using Definition = Action (*)(CLI::App& parser);

/// CLI11 gives `--` and what follows it meanings of its own. A command to run is passed through untouched by
/// putting this word in that place, where `prefix_command` stops.
inline char command_marker[] = "\1";
void mark_command(int count, char** arguments);

/// Parses the arguments and calls `action`. Every failure becomes one message and an exit status.
int run_program(CLI::App& parser, int count, char** arguments, const Action& action);

}  // namespace braid::cli
