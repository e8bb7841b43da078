#pragma once

#include "process/code_names.hpp"
#include "process/directory.hpp"
#include "timeline/bundle.hpp"

namespace braid::process {

/// Follows the threads, processes and mappings of every source through a timeline. It gives each event its
/// thread and the names of its addresses, and reports the gaps and the ends of lives between the events.
class Tracker final : public timeline::Namer {
public:
    /// `warn` is told if a limit is reached.
    Tracker(std::vector<Source> sources, timeline::Catalog& catalog, symbols::Warner warn);

    std::span<const Source> sources() const { return sources_; }
    const Machines& machines() const { return machines_; }

    /// Starts another reading, whose events begin at `from` or earlier. Every handle ends.
    void restart(Time from);

    /// Takes events from the front of `events`, up to the first that brings `changes`, and returns them. That
    /// may be none, as the event that stands for a gap is left out.
    std::span<timeline::Event> follow(std::span<timeline::Event>& events);
    /// What comes after the events that `follow` returned. It lasts until the next call.
    std::span<const timeline::Change> changes() { return directory_->lives().changes; }

    /// Includes those of all those events.
    timeline::MeaningSet meanings() const { return meanings_; }

    bool find_thread(timeline::Event& event) override;
    const timeline::Value* name_function(const timeline::Event& event, std::uint64_t address) override;
    std::uint64_t generation() const override { return code_names_.generation(); }

private:
    using Event = timeline::Event;

    /// Most events come from a thread that was seen a moment ago, and need nothing else.
    struct Recent {
        std::int32_t pid = no_id;
        std::int32_t tid = no_id;
        std::uint32_t source = UINT32_MAX;
        std::uint16_t pid_namespace = 0;
        Thread* thread = nullptr;
    };

    Recent& recent(std::int32_t tid) { return recent_[static_cast<std::uint32_t>(tid) % recent_.size()]; }

    bool find_recent(Event& event);
    Event* follow_simple(Event* event, const Event* end);
    bool find_current(Event& event);
    static bool is_over(Thread& thread, const Event& event, std::string_view name);
    void find_author(Event& event);
    void assign(Event& event, Thread& thread);
    void rename(Thread& thread, std::string_view name, Time time);
    Thread& mention(const Event& event, std::int32_t pid, std::int32_t tid, std::string_view name);
    void interpret(Event& event);
    void follow_switch(Event& event, const timeline::meaning::Switch& meaning);
    void follow_fork(Event& event, const timeline::meaning::ForkRecord& meaning);
    void follow_exec(Event& event, const timeline::meaning::Exec& meaning);
    void follow_mapping(const Event& event, const timeline::meaning::Mapping& meaning);
    void follow_task(Event& event, const timeline::meaning::TaskEvent& meaning);
    void follow_loss(const Event& event);
    void follow_gap(const Event& event);
    bool follows_missing_packets(Event& event);
    void report(timeline::Gap gap, const Thread* thread);
    void settle_changes(Time time);

    std::vector<Source> sources_;
    timeline::Catalog& catalog_;
    symbols::Warner warn_;
    Machines machines_;
    Directory::EarlierNames earlier_names_;
    std::optional<Directory> directory_;
    CodeNames code_names_;
    std::array<Recent, 4096> recent_;
    timeline::MeaningSet meanings_ = 0;
    /// By source.
    std::vector<bool> has_begun_;
    /// By source: the packets of any of its threads may be missing up to here.
    std::vector<Time> packets_missing_until_;
    /// The same by source and thread ID, since a gap may begin before its thread does.
    std::map<std::pair<std::uint32_t, std::int32_t>, Time> thread_packets_missing_until_;
};

}  // namespace braid::process
