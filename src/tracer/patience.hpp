#pragma once

#include "tracer/connection.hpp"

namespace braid::tracer {

/// Decides whether a thread goes on waiting for the recorder.
class Patience {
public:
    /// How long to sleep between two calls of `lasts`, at most.
    static constexpr uint64_t slice = 20 * recording::millisecond;

    Patience(const Connection& connection, recording::WhenFull policy)
        : connection_(connection), policy_(policy) {}

    /// `can_be_served` is false if the recorder has nothing to do for the thread yet.
    bool lasts(bool can_be_served);

private:
    enum class Life { alive, dead, unknown };
    Life life_of_recorder() const;

    const Connection& connection_;
    recording::WhenFull policy_;
    uint32_t progress_ = 0;
    uint32_t freed_ = 0;
    uint64_t asked_at_ = 0;
    /// For how long the recorder has done nothing, and for how long no chunk was sealed or freed.
    uint64_t stalled_ = 0;
    uint64_t fruitless_ = 0;
};

}  // namespace braid::tracer
