#pragma once

#include "cli/command.hpp"

// One way to declare each kind of option. A placeholder is a word in capitals, or the choices between bars.
// TIME is a point in a trace and DURATION a length. Help ends with "(default: ...)" where there is one.

namespace braid::cli {

/// An option that may be repeated, and takes one value each time.
inline CLI::Option* add_list(CLI::App& parser, const std::string& name, std::vector<std::string>& values,
                             const std::string& placeholder, const std::string& help) {
    return parser.add_option(name, values, help)->type_name(placeholder)->allow_extra_args(false);
}

/// Takes a choice in any letter case, and stores it as `choices` spells it.
inline CLI::Option* add_choice(CLI::App& parser, const std::string& name, std::string& value,
                               const std::vector<std::string>& choices, const std::string& help) {
    return parser.add_option(name, value, help)
        ->type_name(CLI::detail::join(choices, "|"))
        ->transform(CLI::IsMember(choices, CLI::ignore_case).description(""));
}

template <typename Number>
CLI::Option* add_number(CLI::App& parser, const std::string& name, Number& value, int lowest, int highest,
                        const std::string& help) {
    return parser.add_option(name, value, help)
        ->type_name("N")
        ->check(CLI::Range(lowest, highest).description(""));
}

inline CLI::Option* add_process(CLI::App& parser, pid_t& process, const std::string& help) {
    return add_number(parser, "-p,--pid", process, 1, INT32_MAX, help)->type_name("PID");
}

/// Where the code that a trace refers to is.
inline void add_code_options(CLI::App& parser, std::string& sysroot, std::string& vmlinux,
                             std::vector<std::string>& images) {
    parser.add_option("--sysroot", sysroot, "Look for the traced machine's binaries here first")
        ->type_name("DIR")
        ->check(CLI::ExistingDirectory.description(""));
    parser.add_option("--vmlinux", vmlinux, "Take the traced kernel's code and symbols from this image")
        ->type_name("FILE")
        ->check(CLI::ExistingFile.description(""));
    add_list(parser, "--image", images, "FILE[@ADDRESS]",
             "Add code for instruction trace: an ELF file at its load base, or a raw dump");
}

/// A range ends at `--to` in every command. `--until` is its other name, because `export --to` also names the
/// format.
inline constexpr const char* end_of_range = "--to,--until";

inline void add_jobs_option(CLI::App& parser, unsigned& jobs) {
    jobs = 0;
    add_number(parser, "-j,--jobs", jobs, 1, 256,
               "Use this many threads (default: one per processor, up to 16)");
}

}  // namespace braid::cli
