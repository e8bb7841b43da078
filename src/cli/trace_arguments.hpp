#pragma once

#include "api/traces.hpp"
#include "base/terminal.hpp"
#include "cli/command.hpp"

namespace braid::cli {

/// What every command that reads traces accepts.
struct TraceArguments {
    std::vector<std::string> paths;
    std::vector<std::string> offsets;
    timeline::OpenOptions options;
    bool strict = false;

    void define(CLI::App& parser) {
        parser
            .add_option("TRACE", paths,
                        "A recording, a CTF folder, perf.data or trace.dat; - for standard input")
            ->required();
        parser.add_option("--offset", offsets, "Move one trace in time, such as perf.data=-1.5ms")
            ->type_name("TRACE=DURATION")
            ->allow_extra_args(false);
        parser.add_option("--vmlinux", options.vmlinux, "The traced kernel's image")
            ->type_name("FILE")
            ->check(CLI::ExistingFile.description(""));
        parser.add_option("--image", options.images, "More code for an instruction trace")
            ->type_name("FILE[@ADDRESS]")
            ->allow_extra_args(false);
        parser.add_flag("!--no-calls", options.calls, "Leave instruction trace undecoded");
        parser.add_flag("--strict", strict, "Exit with status 1 if a trace is damaged");
    }

    timeline::Traces open() const { return {paths, offsets, options, print_warning}; }

    int exit_status(timeline::Traces& traces) const {
        return strict && traces.context().warnings.found_damage();
    }
};

}  // namespace braid::cli
