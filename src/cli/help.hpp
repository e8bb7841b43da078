#pragma once

#include <CLI/CLI.hpp>

namespace braid::cli {

/// Gives a parser and its subcommands braid's form of `--help`.
void style_help(CLI::App& parser);

}  // namespace braid::cli
