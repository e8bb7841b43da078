#pragma once

#include <functional>
#include <memory>

#include "board/board_file.hpp"
#include "board/registers.hpp"

namespace braid::board {

/// All that touches the board: its registers, and the passing of time.
class Bus {
public:
    virtual ~Bus() = default;

    virtual std::uint32_t read(const Component& component, const Register& which) = 0;
    /// Has taken effect, as far as the processor can tell, when it returns.
    virtual void write(const Component& component, const Register& which, std::uint32_t value) = 0;

    /// In nanoseconds.
    virtual std::int64_t now();
    virtual void sleep(std::int64_t nanoseconds);
};

/// Maps each component from the board's memory device. Throws Error.
std::unique_ptr<Bus> map_registers(const Board& board);

/// A bus for `--dry-run`. It touches no hardware, and answers like a board that has every feature and never
/// needs a wait. `running` says whether that board has been started.
std::unique_ptr<Bus> simulate_registers(const Board& board, bool running);

/// Passes accesses on, and describes each in a line.
std::unique_ptr<Bus> log_accesses(std::unique_ptr<Bus> bus, std::function<void(const std::string&)> print);

}  // namespace braid::board
