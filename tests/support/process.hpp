#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace braid::test {

using Command = std::vector<std::string>;

struct Outcome {
    int status = 0;  ///< As a shell reports it: 128 plus the signal for a killed process.
    std::string output;
    std::string errors;
};

/// A child process, killed at the end of the scope unless it was waited for.
/// Put `env` in front of a command to set its variables or its folder.
class Process {
public:
    explicit Process(const Command& command, std::string_view input = {});
    ~Process();

    pid_t id() const { return id_; }
    std::string output_so_far() const;
    std::string errors_so_far() const;
    Outcome wait();

private:
    pid_t id_ = 0;
    Descriptor output_;
    Descriptor errors_;
};

Outcome run(const Command& command, std::string_view input = {});

/// Runs the `braid` program of this build.
Outcome run_braid(Command arguments, std::string_view input = {});

/// The same with 256 MiB of private memory and 10 s of processor time. Past either, it fails to allocate or
/// is killed. Under a sanitizer, which needs more of both, the caps are 1 GiB resident and 60 s.
Outcome run_braid_capped(Command arguments, std::string_view input = {});

std::vector<std::string> split_lines(std::string_view text);

/// Whether a trace fails `--strict` only for events that it says are lost.
bool has_only_losses(const std::string& trace);

}  // namespace braid::test
