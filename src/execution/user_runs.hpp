#pragma once

#include <array>

#include "execution/etm_trace.hpp"

namespace braid::execution {

/// A fitted clock can be out by more than a switch takes, and would then give code to the wrong thread. But
/// no user code runs between two threads' turns, so the stretches of it in a slice show by how much.
class UserRuns {
public:
    /// A processor ran user code at both times, and did not leave it between them.
    struct Run {
        std::int32_t cpu = 0;
        Time begin = 0;
        Time end = 0;
    };

    explicit UserRuns(const EtmSink& sink) : sink_(sink) {}

    /// Give it all packets in order, and each timestamp's fitted time.
    void see(const coresight::Packet& packet);
    void stamp(std::uint8_t source, Time time) { sources_[source].stamped_at = time; }

    /// Then: the least shift that puts every run near `moment` inside a turn, or 0 if there is none.
    Time shift_at(Time moment, const process::History& history);

private:
    struct Source {
        bool is_in_user_code = false;
        std::optional<Time> stamped_at;
        std::optional<std::size_t> run;
    };

    void extend(std::uint8_t id, Time time);

    const EtmSink& sink_;
    std::array<Source, coresight::source_limit> sources_;
    std::vector<Run> runs_;
    std::map<Time, Time> shifts_;
};

}  // namespace braid::execution
