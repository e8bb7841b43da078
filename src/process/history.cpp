#include "process/history.hpp"

#include <algorithm>

namespace braid::process {
namespace {

bool has_moment_between(const std::vector<Time>& moments, Time begin, Time end) {
    const auto next = std::ranges::upper_bound(moments, begin);
    return next != moments.end() && *next <= end;
}

}  // namespace

History::History(bool has_times, symbols::Warner warn) : has_times_(has_times) {
    lives_.mapping_budget->warn = std::move(warn);
}

Thread& History::list(Thread& thread) {
    if (thread.index >= listed_count_) lives_by_id_[thread.tid].push_back(&thread);
    listed_count_ = lives_.thread_count;
    lives_.clear_changes();
    return thread;
}

Thread& History::find_or_add(Time moment, std::int32_t pid, std::int32_t tid) {
    return list(table_.meet(pid, tid, witness(moment)));
}

void History::rename(Time moment, std::int32_t pid, std::int32_t tid, std::string_view name) {
    ThreadTable::rename(find_or_add(moment, pid, tid), intern(name));
}

void History::map(Time moment, std::int32_t pid, const Mapping& mapping) {
    Process& process = table_.meet_process(pid);
    const AddressSpace* before = &table_.space_of(process, 0);
    const AddressSpace& after = table_.map(process, mapping, witness(moment));
    if (&after != before) remaps_.push_back(moment);
    loads_.push_back({moment, mapping, after.load_count <= 2});
}

void History::fork(Time moment, std::int32_t parent_pid, std::int32_t parent_tid, std::int32_t pid,
                   std::int32_t tid) {
    list(table_.fork(&find_or_add(moment, parent_pid, parent_tid), pid, tid, witness(moment)));
}

void History::exec(Time moment, std::int32_t pid, std::string_view name) {
    Thread& leader = find_or_add(moment, pid, pid);
    // What ran before must not be looked up in the new program.
    table_.space_of(leader.owner(), 0);
    ThreadTable::rename(list(table_.exec(leader, nullptr, witness(moment))), intern(name));
    remaps_.push_back(moment);
}

void History::exit(Time moment, std::int32_t pid, std::int32_t tid) {
    table_.end(find_or_add(moment, pid, tid), moment);
}

void History::schedule(Time moment, std::int32_t cpu, std::int32_t pid, std::int32_t tid) {
    const Thread* thread = &find_or_add(moment, pid, tid);
    auto& turns = turns_[cpu];
    if (!turns.empty() && turns.back().second == thread) return;
    turns.emplace_back(moment, thread);
    switches_.push_back(moment);
}

const Thread* History::find_thread(std::int32_t tid, Time moment) const {
    const auto found = lives_by_id_.find(tid);
    if (found == lives_by_id_.end()) return nullptr;
    const Thread* bearer = found->second.front();
    for (const Thread* each : found->second) {
        if (each->birth <= moment) bearer = each;
    }
    return bearer;
}

const Thread* History::running_on(std::int32_t cpu, Time moment) const {
    const auto turns = turns_.find(cpu);
    if (turns == turns_.end()) return nullptr;
    const auto next =
        std::ranges::upper_bound(turns->second, moment, {}, &std::pair<Time, const Thread*>::first);
    return next == turns->second.begin() ? nullptr : next[-1].second;
}

std::span<const History::Switch> History::switches_on(std::int32_t cpu, Time begin, Time end) const {
    const auto found = switches_by_cpu_.find(cpu);
    if (found == switches_by_cpu_.end()) return {};
    const auto first = std::ranges::upper_bound(found->second, begin, {}, &Switch::moment);
    return {first, std::ranges::upper_bound(first, found->second.end(), end, {}, &Switch::moment)};
}

const Thread& History::stand_in(std::int32_t tid, const std::string& name) {
    const Thread*& known = stand_ins_[{tid, name}];
    if (!known) {
        Thread& added = table_.add_stand_in(tid, no_id);
        if (!name.empty()) ThreadTable::rename(added, intern(name));
        known = &added;
    }
    return *known;
}

const Thread& History::or_stand_in(const Thread* thread, std::int32_t cpu) {
    if (thread && thread->tid > 0) return *thread;
    return stand_in(thread ? 0 : no_id, (thread ? "swapper/" : "cpu") + std::to_string(cpu));
}

const AddressSpace& History::space_of(const Thread& thread, Time moment) {
    if (thread.index >= recent_spaces_.size()) recent_spaces_.resize(thread.index + 1);
    const AddressSpace*& space = recent_spaces_[thread.index];
    if (!space) space = &table_.space_of(thread.owner(), 0);
    while (space->earlier && space->since > moment) {
        space = space->earlier;
    }
    while (space->later && space->later->since <= moment) {
        space = space->later;
    }
    return *space;
}

bool History::remaps_between(Time begin, Time end) const {
    return has_moment_between(remaps_, begin, end);
}

bool History::switches_between(Time begin, Time end) const {
    return has_moment_between(switches_, begin, end);
}

}  // namespace braid::process
