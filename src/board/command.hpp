#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace braid::board {

class Bus;
struct Board;

/// The arguments of `braid etm`.
struct Command {
    std::string verb;
    std::string board_file;
    std::vector<std::string> trace_options;
    std::int64_t timeout = 0;  ///< 0 for the board file's.
    bool dry_run = false;
    bool verbose = false;

    std::string output = "braid-snapshot";
    std::vector<std::string> images;
    pid_t process = 0;
};

/// Throws Error if the kernel's driver has bound a component. It sets the same claim tag as braid, so the
/// tags alone would not keep `stop` off it. `root` goes before /sys and /proc.
void refuse_kernel_driver(const Board& board, const std::string& root = "");

/// `bus` stands in for the mapped registers, if it is given. Throws Error.
void run_command(const Command& command, Bus* bus = nullptr);

}  // namespace braid::board
