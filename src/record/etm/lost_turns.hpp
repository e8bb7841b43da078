#pragma once

#include <map>
#include <optional>
#include <vector>

#include "record/etm/records.hpp"

namespace braid::record {

/// Finds where the driver lost trace without a word. It reads a shared sink when its last user stops, and
/// takes no lock from then until that user has left. So a thread that starts meanwhile finds the sink
/// stopped, and two that stop together each leave the reading to the other. Either way, the processors then
/// fall idle and no trace comes, which the records show. A keeper prevents both.
class LostTurns {
public:
    /// Takes records with their trace, each processor's in order.
    void add(std::string_view records);
    /// When trace was lost, or may have been, as far as the records before `until` tell.
    std::vector<std::uint64_t> take(std::uint64_t until);

private:
    struct Step {
        enum class Kind : std::uint8_t { start, switch_in, run, stop, load, pause };
        std::uint64_t time;
        std::uint64_t processor;
        std::uint32_t thread;
        Kind kind;
    };

    struct Processor {
        /// A record comes before the driver takes the sink, and one before it lets go.
        enum class State : std::uint8_t { off, starting, running, stopping };
        State state = State::off;
        std::uint32_t thread = 0;
        std::uint64_t started_at = 0;
        std::uint64_t stopped_at = 0;
    };

    void follow(const Step& step);
    void stop(Processor& processor, const Step& step);
    void settle_doubt(const Processor& user);

    std::vector<Step> steps_;
    std::map<std::uint64_t, Processor> processors_;
    /// When all processors had stopped, if no trace has come for that.
    std::optional<std::uint64_t> doubt_;
    std::vector<std::uint64_t> losses_;
};

}  // namespace braid::record
