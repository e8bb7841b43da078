#pragma once

#include <unordered_map>

#include "api/traces.hpp"

namespace braid::timeline {

/// A recording that is still growing, as a series of stretches. Each is read by opening the recording again,
/// and ends at a time up to which the recorder has written everything.
class Following final : public Stream {
public:
    /// Throws Error if `folder` is not a trace.
    Following(std::string folder, OpenOptions options, Warnings::Handler on_warning);

    /// Holds the classes of all stretches.
    const Catalog& catalog() const { return catalog_; }
    bool found_damage() const { return is_last_ && traces_->context().warnings.found_damage(); }

    /// Waits for the next stretch. Returns false if the recording has ended, or has passed `until`.
    bool advance(Time until);

    std::span<Event> next() override;
    /// Rewinds to the start of the stretch.
    void seek(Time time) override;

private:
    void open();
    void adopt_classes();
    bool is_new(const Event& event);

    std::string folder_;
    OpenOptions options_;
    Warnings::Handler on_warning_;
    Catalog catalog_;
    std::map<std::string, const EventClass*> classes_by_layout_;
    /// Those whose types the catalog's classes use.
    std::vector<std::shared_ptr<Traces>> lenders_;

    std::shared_ptr<Traces> traces_;
    std::unique_ptr<Stream> stream_;
    std::vector<const EventClass*> adopted_;
    bool is_last_ = false;
    bool passed_horizon_ = false;
    Time previous_horizon_ = no_time;
    Time horizon_ = no_time;
    std::uint64_t opening_took_ = 0;

    /// Each thread's latest event, before this stretch and including it.
    std::unordered_map<std::int32_t, Time> shown_before_;
    std::unordered_map<std::int32_t, Time> shown_;
};

}  // namespace braid::timeline
