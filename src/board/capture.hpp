#pragma once

#include "board/waits.hpp"

namespace braid::board {

/// What was read from a board.
struct Dump {
    struct Stream {
        const Source* source = nullptr;
        std::vector<std::pair<Register, std::uint32_t>> settings;
    };
    struct Store {
        const Component* sink = nullptr;
        Contents contents;
        std::vector<Stream> streams;
    };
    std::vector<Store> stores;
};

/// Takes a board's components through starting and stopping in the right order. It keeps no state of its own:
/// the claim tags say what is running. Whatever is thrown, every component is locked again.
class Capture {
public:
    /// Checks the ID registers, and writes nothing. Throws Error. With `skips_unpowered`, which is not for
    /// starting, a trace unit without power is left out with a warning.
    Capture(const Board& board, Bus& bus, bool skips_unpowered = false);

    /// If this throws, the components are stopped.
    void start(const record::EtmRequest& request);
    /// Returns whether anything was running. If this throws, the rest is stopped all the same.
    bool stop();
    /// Stops, and reads the buffers. `save` is called before anything is turned off.
    void dump(const std::function<void(const Dump&)>& save);
    /// A line for each component. Nothing is written.
    std::string status();

    const std::vector<WaitReport>& waits() const { return waits_; }
    /// About the trace units that were left out.
    const std::vector<std::string>& warnings() const { return warnings_; }

private:
    using Devices = std::vector<Device*>;

    void open_sources();
    void refuse_debugger();
    void warn_of_reset(const Source& source);
    /// Devices that time out are shut down. Returns whether none did.
    bool run(const Devices& devices, Steps (Device::*sequence)());
    void stop_in_order(const Devices& devices);
    void throw_if_timed_out(const std::string& consequence) const;

    const Board& board_;
    Bus& bus_;
    std::vector<std::unique_ptr<Device>> owned_;
    Devices devices_;
    std::vector<Source*> sources_;
    std::vector<Buffer*> sinks_;
    /// From the sinks back to the sources, which are the last.
    std::vector<Devices> stages_;
    std::vector<WaitReport> waits_;
    std::vector<std::string> warnings_;
};

}  // namespace braid::board
