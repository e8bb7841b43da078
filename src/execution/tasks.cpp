#include "execution/tasks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "execution/reader.hpp"
#include "execution/turn_linker.hpp"

namespace braid::execution {
namespace {

using Linked = TurnLinker::Linked;
using StartKind = Turn::Start::Kind;

struct Core {
    Core(const Thread& stand_in, Spots& spots)
        : thread(stand_in), cutter(spots, [this](const Turn& turn) { linker.add(turn); }) {}

    const Thread& thread;
    TurnLinker linker;
    TurnCutter cutter;
    /// Its context IDs tell its threads apart.
    bool has_threads = false;
};

/// Makes threads of the turns of one core.
class TaskNamer {
public:
    /// `last_id` is that of the last thread that was made for any core.
    TaskNamer(Core& core, CodeMap& code_map, std::int32_t& last_id)
        : core_(core), code_map_(code_map), last_id_(last_id), turns_(core.linker.finish()) {}

    std::vector<Tasks::Switch> list_switches() {
        group_turns();
        std::vector<Tasks::Switch> switches;
        const Thread* current = &core_.thread;
        for (std::size_t index = 0; index < turns_.size(); ++index) {
            const Linked& turn = turns_[index];
            Series& stack = stacks_[stack_of_[index]];
            if (!stack.thread) stack.thread = &thread_for(stack);
            const bool is_as_before =
                turn.is_sure_of_previous ? turn.previous + 1 == index &&
                                               (turn.is_diverted || turn.start.kind == StartKind::expected)
                                         : stack.thread == current && (turn.start.kind == StartKind::afresh ||
                                                                       index < first_switch_);
            if (!is_as_before)
                switches.push_back(
                    {turn.start.position, stack.thread, index == 0 ? 0 : resumes_at_[index - 1]});
            current = stack.thread;
        }
        return switches;
    }

private:
    /// Turns that carry each other on.
    struct Series {
        std::size_t first = 0;
        std::size_t last = 0;
        /// Others ran between two of them.
        bool was_resumed = false;
        const Thread* thread = nullptr;
    };

    static void join(std::vector<Series>& all, std::vector<std::size_t>& series_of, std::size_t previous) {
        const std::size_t index = series_of.size();
        if (previous == TurnLinker::no_turn) all.push_back({.first = index});
        series_of.push_back(previous == TurnLinker::no_turn ? all.size() - 1 : series_of[previous]);
        Series& series = all[series_of.back()];
        series.was_resumed |= previous != TurnLinker::no_turn && previous + 1 != index;
        series.last = index;
    }

    void group_turns() {
        resumes_at_.resize(turns_.size());
        for (std::size_t index = 0; index < turns_.size(); ++index) {
            const Linked& turn = turns_[index];
            join(tasks_, task_of_, turn.previous);
            join(stacks_, stack_of_, turn.is_sure_of_previous ? turn.previous : TurnLinker::no_turn);
            if (turn.is_sure_of_previous) resumes_at_[turn.previous] = turn.start.address;
            if (turn.has_twin) twins_.insert(turn.root);
            if (turn.start.kind != StartKind::afresh && turn.previous + 1 != index && turns_[index - 1].waits)
                first_switch_ = std::min(first_switch_, index);
        }
    }

    const Thread& add_thread(const std::string& name) {
        const auto lock = code_map_.lock();
        return code_map_.history().stand_in(++last_id_, name);
    }

    /// Several may wait at once, and then each needs a stack of its own.
    const Thread& unknown_thread_for(const Series& stack) {
        auto free =
            std::ranges::find_if(unknown_, [&](const Series& used) { return used.last < stack.first; });
        if (free == unknown_.end()) free = unknown_.insert(free, {.thread = &add_thread("unknown task")});
        free->last = stack.last;
        return *free->thread;
    }

    /// Null if its root says too little of it.
    const Thread* find_thread(const Series& task) {
        const Linked& first = turns_[task.first];
        const Root& root = turns_[task.last].root;
        if (!root) return nullptr;
        const bool was_started = first.start.is_at_entry && first.start.kind != StartKind::afresh &&
                                 (!first.root || first.root == root);
        const bool is_named = !root.function->is_vague;
        if (!was_started && !task.was_resumed &&
            (!is_named || core_.cutter.was_seen_to_return(*root.function)))
            return nullptr;

        // After a hole in the trace, a task is known again by its function.
        std::vector<Series>& bearers = by_root_[root];
        const auto is_over = [&](const Series& other) {
            const std::size_t next = std::min(task.first + 1, turns_.size() - 1);
            return other.last < task.first && turns_[other.last].start.holes < turns_[next].start.holes;
        };
        // Some ports start their scheduler as they would a task, at each switch.
        if (was_started && task.first == task.last && !bearers.empty() &&
            bearers.back().first == bearers.back().last) {
            bearers.back().first = bearers.back().last = task.last;
            return bearers.back().thread;
        }
        const auto earlier = std::ranges::find_if(bearers, is_over);
        if (!was_started && earlier != bearers.end()) {
            if (bearers.size() > 1 && !twins_.contains(root)) return nullptr;
            earlier->last = task.last;
            return earlier->thread;
        }
        constexpr std::size_t most_tasks = 4096;
        if (++task_count_ > most_tasks) return nullptr;
        const std::string name = is_named ? root.function->name : fmt::format("task at {:#x}", root.address);
        bearers.push_back({.first = task.first,
                           .last = task.last,
                           .thread = &add_thread(twins_.contains(root) ? name + " (one of several)" : name)});
        return bearers.back().thread;
    }

    const Thread& thread_for(const Series& stack) {
        Series& task = tasks_[task_of_[stack.first]];
        if (task.last < first_switch_) return core_.thread;
        const Linked& last = turns_[stack.last];
        if (!last.is_sure_of_root || last.root != turns_[task.last].root) return unknown_thread_for(stack);
        if (!task.thread) task.thread = find_thread(task);
        return task.thread ? *task.thread : unknown_thread_for(stack);
    }

    Core& core_;
    CodeMap& code_map_;
    std::int32_t& last_id_;
    std::vector<Linked> turns_;

    /// A task is what the chosen pairing joins. A stack is a part of one in which every link is sure.
    std::vector<Series> tasks_;
    std::vector<Series> stacks_;
    // By turn.
    std::vector<std::size_t> task_of_;
    std::vector<std::size_t> stack_of_;
    std::vector<std::uint64_t> resumes_at_;

    std::size_t first_switch_ = SIZE_MAX;
    std::set<Root> twins_;
    std::map<Root, std::vector<Series>> by_root_;
    std::vector<Series> unknown_;
    std::size_t task_count_ = 0;
};

Tasks find_tasks(Trace& trace) {
    Spots spots;
    std::map<std::int32_t, Core> cores;
    Reader reader(trace, Order::by_time);
    for (Stretch stretch; !(stretch = reader.next()).steps.empty();) {
        if (stretch.steps.front().is_message() && !cores.contains(stretch.owner.cpu)) continue;
        Core& core = cores.try_emplace(stretch.owner.cpu, *stretch.owner.thread, spots).first->second;
        core.has_threads |= stretch.owner.thread != &core.thread;
        if (!core.has_threads) core.cutter.follow(stretch);
    }
    Tasks tasks;
    // Above the trace IDs, which cores go by.
    std::int32_t last_id = 1000;
    for (auto& [cpu, core] : cores) {
        const auto shares_thread = [thread = &core.thread](const auto& other) {
            return &other.second.thread == thread;
        };
        if (core.has_threads || std::ranges::count_if(cores, shares_thread) > 1) continue;
        core.cutter.finish();
        std::vector<Tasks::Switch> switches = TaskNamer(core, trace.code_map(), last_id).list_switches();
        if (!switches.empty()) tasks.switches[&core.thread] = std::move(switches);
    }
    return tasks;
}

}  // namespace

const Tasks& tasks_of(Trace& trace) {
    if (!trace.tasks)
        trace.tasks = std::make_shared<Tasks>(trace.may_hide_tasks() ? find_tasks(trace) : Tasks());
    return *trace.tasks;
}

}  // namespace braid::execution
