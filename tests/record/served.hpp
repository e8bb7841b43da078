#pragma once

#include <gmock/gmock.h>

#include <fstream>

#include "support/recording.hpp"

namespace braid::test {

/// Drives the `serve` scenario through its file of commands.
struct Served : Recording {
    Served() { write_file(commands, ""); }
    /// However a test ends, the program must.
    ~Served() { std::ofstream(commands, std::ios::app) << 'q'; }

    Command server() const { return {program("scenarios"), "serve", commands}; }

    static void await(const Process& process, const std::string& text) {
        ASSERT_TRUE(eventually([&] {
            return (process.output_so_far() + process.errors_so_far()).find(text) != std::string::npos;
        })) << "no '"
            << text << "' in " << process.errors_so_far();
    }

    /// Returns when all but a `q` have been obeyed.
    void order(const Process& process, const std::string& letters) {
        std::ofstream(commands, std::ios::app) << letters;
        given += letters.size() - letters.ends_with('q');
        ASSERT_TRUE(eventually([&] { return split_lines(process.output_so_far()).size() == given + 1; }));
    }

    Outcome control(const Command& words) const { return run_braid(Command{"ctl", trace} + words); }

    std::string commands = *this / "commands";
    std::size_t given = 0;
};

}  // namespace braid::test
