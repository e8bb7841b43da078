#pragma once

#include <memory>

#include "analysis/activity.hpp"
#include "timeline/catalog.hpp"

namespace braid::analysis {

/// One streaming pass over a timeline from any tracer. Its memory grows with the threads and the names, not
/// with the events. Events without a thread, such as LTTng's of the kernel, go to the one that is on their
/// CPU.
class Analyser {
public:
    /// Both must outlive it.
    Analyser(const timeline::Catalog& catalog, Sink& sink);
    ~Analyser();

    /// Give it every event in order, bookkeeping included, as timeline::Reader does.
    void see(std::span<const Event> events);
    void see(const Event& event) { see({&event, 1}); }

    /// Ends all that is open, at the time of the latest event. Events of another machine may follow, whose
    /// threads and CPUs are then kept apart from these.
    void finish();

private:
    class Pass;
    std::unique_ptr<Pass> pass_;
};

}  // namespace braid::analysis
