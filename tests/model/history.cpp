#include "history.hpp"

#include <algorithm>
#include <list>
#include <random>
#include <utility>

namespace braid::test::model {
namespace {

/// Each namespace's times have their own remainder by this.
constexpr Moment grain = 8;
constexpr int most_threads = 6;

/// Plays what happens in one PID namespace.
class World {
public:
    World(History& history, std::mt19937_64& random, Recorded place, int number, int first_cpu)
        : history_(history),
          random_(random),
          place_(std::move(place)),
          first_cpu_(first_cpu),
          now_(1'000'000 + number) {}

    void play(int steps) {
        processes_.push_back({new_process_++, below(2), 0x10000});
        add_thread(processes_.back(), 100, 100);
        const int recordings = has("two-recordings") ? 2 : 1;
        for (int number = 0; number < recordings; ++number) {
            start_recording();
            for (int done = 0; done < steps; ++done) {
                if (done == steps / 2 && has("deep") && history_.spans.size() < 4096) dive();
                step();
            }
            stop_recording();
            for (int done = 0; done < steps / 8; ++done) {
                step();
            }
        }
    }

private:
    using Kind = Record::Kind;

    struct Program {
        int process = 0;
        int file = 0;
        std::uint64_t base = 0;
        std::vector<int> async_spans;
    };

    struct Task {
        Program* program = nullptr;
        int life = none;
        int cpu = 0;
        std::vector<int> stack;
        bool is_running = false;
        /// Empty while the recording does not show it.
        std::string state;
        Moment since = 0;
        Packet packet;
        bool is_dropping = false;
        bool is_ruining = false;
        LossMark loss;
    };

    int below(std::size_t limit) { return static_cast<int>(random_() % limit); }
    bool has(const char* feature) const { return history_.features.contains(feature); }
    Moment later() { return now_ += grain * (1 + below(2000)); }
    Recorded& recorded() { return history_.recordings.at(recording_); }
    Life life_of(const Task& task) const { return history_.lives.at(task.life); }
    Task& any_task() { return *std::next(tasks_.begin(), below(tasks_.size())); }

    void tell_kernel(const Task& task, Kind kind, int subject = none, std::uint64_t period = 0,
                     std::vector<Code> stack = {}) {
        later();
        if (recording_ == none) return;
        recorded().kernel.push_back(
            {kind, now_, task.life, task.cpu, subject, task.program->base, period, std::move(stack)});
    }

    void enter_state(Task& task, const std::string& state) {
        if (!task.state.empty()) history_.states[{life_of(task).name, task.state}] += now_ - task.since;
        task.state = recording_ == none ? "" : state;
        task.since = now_;
    }

    void wake(Task& task) {
        if (std::exchange(task.is_running, true)) return;
        tell_kernel(task, Kind::switch_in);
        enter_state(task, "running");
    }

    void switch_out(Task& task) {
        const bool is_preempted = below(2) == 0;
        tell_kernel(task, is_preempted ? Kind::preempt : Kind::sleep);
        enter_state(task, is_preempted ? "runnable" : "off_cpu");
        task.is_running = false;
    }

    // The recorder

    void close_packet(Task& task) {
        const std::vector<Record>& records = task.packet.records;
        const auto ruined = std::ranges::find(records, true, &Record::is_ruined);
        if (ruined != records.end()) {
            history_.holes.push_back(
                {recording_, ruined[-1].time, records.back().time, task.life, history_.lives[task.life].pid});
        }
        task.is_ruining = false;
        task.packet.stream = task.cpu;
        if (!records.empty()) recorded().packets.push_back(std::exchange(task.packet, {}));
    }

    void stop_dropping(Task& task) {
        if (task.loss.count != 0) recorded().losses.push_back(std::exchange(task.loss, {}));
        task.is_dropping = false;
    }

    /// Returns the recording in which it can be read.
    int emit(Task& task, Kind kind, int span) {
        later();
        if (recording_ == none || (kind != Kind::tick && recorded().rule_changes.size() % 2 == 1))
            return none;
        if (task.is_dropping) {
            task.loss = {now_, task.life, task.loss.count + 1};
            return none;
        }
        task.packet.records.push_back(
            {kind, now_, task.life, task.cpu, span, task.program->base, 0, {}, task.is_ruining});
        return task.is_ruining ? none : recording_;
    }

    void sample_clock() {
        for (Task& task : tasks_) {
            stop_dropping(task);
        }
        recorded().clock_samples.push_back(later());
    }

    void change_rules() {
        std::vector<Moment>& changes = recorded().rule_changes;
        changes.push_back(later());
        if (changes.size() % 2 == 0)
            history_.holes.push_back({recording_, changes.end()[-2], now_, none, none, true});
    }

    void start_recording() {
        for (Task& task : tasks_) {
            task.is_running = false;
        }
        now_ += grain * below(4'000'000);
        recording_ = static_cast<int>(history_.recordings.size());
        history_.recordings.push_back(place_);
        sample_clock();
        for (Task& task : tasks_) {
            tell_kernel(task, Kind::name);
            if (life_of(task).pid == life_of(task).tid) tell_kernel(task, Kind::map, task.program->file);
        }
        // So that each recording has something for every command and filter.
        Task& task = any_task();
        wake(task);
        begin_nested(task, TrueSpan::Kind::scope, 0);
        end_nested(task);
        take_sample(task, 0);
        take_sample(task, 1);
    }

    /// The last event and the last clock sample coincide, so the end of the recording is beyond doubt.
    void stop_recording() {
        if (recorded().rule_changes.size() % 2 == 1) change_rules();
        for (Task& task : tasks_) {
            stop_dropping(task);
            close_packet(task);
        }
        Task& last = any_task();
        wake(last);
        emit(last, Kind::tick, none);
        close_packet(last);
        recorded().clock_samples.push_back(now_);
        for (Task& task : tasks_) {
            enter_state(task, "");
        }
        std::ranges::sort(recorded().losses, {}, &LossMark::time);
        for (const LossMark& mark : recorded().losses) {
            add_holes(mark);
        }
        recording_ = none;
    }

    /// A reader knows only that the loss began after the second clock sample before its mark, between
    /// packets, and which IDs the thread had.
    void add_holes(const LossMark& mark) {
        const std::vector<Moment>& samples = recorded().clock_samples;
        const auto next = std::ranges::lower_bound(samples, mark.time);
        const Moment from = next - samples.begin() < 2 ? 0 : next[-2];
        history_.holes.push_back({recording_, from, mark.time, none, history_.lives[mark.life].pid});
        std::map<int, Moment> previous_ends;
        for (const Packet& packet : recorded().packets) {
            const Record& first = packet.records.front();
            if (history_.lives[first.life].tid != history_.lives[mark.life].tid) continue;
            Moment& previous_end = previous_ends[first.life];
            if (previous_end < mark.time && first.time > from)
                history_.holes.push_back({recording_, previous_end, first.time, first.life});
            previous_end = packet.records.back().time;
        }
    }

    // Spans and samples

    int begin_span(Task& task, TrueSpan span) {
        const int index = static_cast<int>(history_.spans.size());
        span.is_picked = span.kind != TrueSpan::Kind::function && below(2) == 0;
        span.life = task.life;
        span.begin_in = emit(task, Kind::begin, index);
        span.begin = now_;
        history_.spans.push_back(span);
        return index;
    }

    /// A forked child leaves its parent's scopes too, which ends none of the parent's.
    void end_span(Task& task, int index) {
        const int recording = emit(task, Kind::end, index);
        TrueSpan& span = history_.spans[index];
        if (history_.lives[span.life].process != task.program->process) return;
        span.end = now_;
        span.end_in = recording;
    }

    void begin_nested(Task& task, TrueSpan::Kind kind, int name) {
        task.stack.push_back(begin_span(task, {.kind = kind,
                                               .name = name,
                                               .code = {task.program->file, below(function_names.size())},
                                               .parent = task.stack.empty() ? none : task.stack.back()}));
    }

    void end_nested(Task& task) {
        if (task.stack.empty()) return;
        end_span(task, task.stack.back());
        task.stack.pop_back();
    }

    void begin_or_end_async(Task& task) {
        std::vector<int>& open = task.program->async_spans;
        const int name = below(async_names.size());
        const int id = below(2);
        const auto found = std::ranges::find_if(open, [&](int index) {
            return history_.spans[index].name == name && history_.spans[index].id == id;
        });
        if (found == open.end())
            return open.push_back(begin_span(task, {.kind = TrueSpan::Kind::async, .name = name, .id = id}));
        end_span(task, *found);
        open.erase(found);
    }

    void dive() {
        Task& task = any_task();
        wake(task);
        const int depth = 4097 + below(40);
        for (int level = 0; level < depth; ++level) {
            begin_nested(task, TrueSpan::Kind::scope, 2);
        }
        for (int level = 0; level < depth; ++level) {
            end_nested(task);
        }
    }

    void take_sample(const Task& task, int event) {
        std::vector<Code> stack(1 + below(4));
        for (Code& code : stack) {
            code = {task.program->file, below(function_names.size())};
        }
        tell_kernel(task, Kind::sample, event, 1 + below(event == 0 ? 1'000'000 : 50), std::move(stack));
    }

    // Threads and processes

    Task& add_thread(Program& program, int pid, int tid) {
        int cpu = first_cpu_;
        while (std::ranges::count(tasks_, cpu, &Task::cpu) != 0) {
            ++cpu;
        }
        const int life = static_cast<int>(history_.lives.size());
        history_.lives.push_back({"t" + std::to_string(life), pid, tid, program.process});
        return tasks_.emplace_back(Task{.program = &program, .life = life, .cpu = cpu});
    }

    void clone(const Task& parent, bool is_process) {
        if (tasks_.size() == most_threads) return;
        int id = has("reuse") ? 100 : ++last_id_;
        while (std::ranges::any_of(tasks_, [&](const Task& task) { return life_of(task).tid == id; })) {
            ++id;
        }
        if (is_process) processes_.emplace_back(*parent.program).process = new_process_++;
        Task& child = is_process ? add_thread(processes_.back(), id, id)
                                 : add_thread(*parent.program, life_of(parent).pid, id);
        if (is_process) child.stack = parent.stack;
        tell_kernel(child, Kind::fork, parent.life);
        tell_kernel(child, Kind::name);
    }

    void end_thread(Task& task) {
        wake(task);
        stop_dropping(task);
        close_packet(task);
        tell_kernel(task, Kind::exit);
        enter_state(task, "");
        tasks_.remove_if([&](const Task& each) { return &each == &task; });
    }

    void end_siblings(const Task& task) {
        for (auto next = tasks_.begin(); next != tasks_.end();) {
            Task& other = *next++;
            if (&other != &task && other.program == task.program) end_thread(other);
        }
    }

    void leave(Task& task) {
        if (life_of(task).pid == life_of(task).tid) {
            if (std::ranges::all_of(tasks_, [&](const Task& each) { return each.program == task.program; }))
                return;
            end_siblings(task);
        }
        end_thread(task);
    }

    /// The kernel ends the other threads, and gives the caller the ID of the main one.
    void replace_program(Task& task) {
        Life life = life_of(task);
        if (life.pid != life.tid && !has("thread-exec")) return;
        end_siblings(task);
        stop_dropping(task);
        close_packet(task);
        if (life.pid != life.tid) {
            life.tid = life.pid;
            task.life = static_cast<int>(history_.lives.size());
            history_.lives.push_back(life);
        }
        task.stack.clear();
        *task.program = {life.process, below(2), below(2) == 0 ? 0x10000U : 0x20000U};
        tell_kernel(task, Kind::exec);
        tell_kernel(task, Kind::map, task.program->file);
    }

    void disturb(Task& task) {
        const int choice = below(12);
        if (choice < 3) return sample_clock();
        if (choice < 7) {
            stop_dropping(task);
            return close_packet(task);
        }
        if (choice < 9 && has("loss")) {
            close_packet(task);
            task.is_dropping = true;
        }
        if (choice == 9 && has("damage") && !task.packet.records.empty()) task.is_ruining = true;
        if (has("switched-off") && (choice == 10 || recorded().rule_changes.size() % 2 == 1)) change_rules();
    }

    void step() {
        Task& task = any_task();
        wake(task);
        const int choice = below(100);
        if (choice < 12) return begin_nested(task, TrueSpan::Kind::scope, below(2));
        if (choice < 22) return begin_nested(task, TrueSpan::Kind::function, 0);
        if (choice < 46) return end_nested(task);
        if (choice < 60) return begin_or_end_async(task);
        if (choice < 68) return take_sample(task, below(2));
        if (choice < 75) return switch_out(task);
        if (choice < 78 && has("threads")) return clone(task, false);
        if (choice >= 78 && choice < 81 && has("fork")) return clone(task, true);
        if (choice >= 81 && choice < 85 && has("exit")) return leave(task);
        if (choice >= 85 && choice < 87 && has("exec")) return replace_program(task);
        if (choice >= 87 && recording_ != none) disturb(task);
    }

    History& history_;
    std::mt19937_64& random_;
    Recorded place_;
    int first_cpu_;
    Moment now_;
    int recording_ = none;
    int last_id_ = 100;
    int new_process_ = static_cast<int>(history_.lives.size());
    std::list<Program> processes_;
    std::list<Task> tasks_;
};

}  // namespace

std::string TrueSpan::text() const {
    return kind == Kind::function ? code.name()
           : kind == Kind::scope  ? scope_names.at(name)
                                  : async_names.at(name);
}

History make_history(std::uint64_t seed) {
    std::mt19937_64 random(seed);
    History history;
    for (const char* common : {"threads", "fork", "exit", "exec", "thread-exec", "reuse"}) {
        if (random() % 4 != 0) history.features.insert(common);
    }
    for (const char* rare :
         {"hosts", "equal-host-names", "namespaces", "loss", "damage", "switched-off", "two-recordings"}) {
        if (random() % 3 == 0) history.features.insert(rare);
    }
    if (seed % 100 == 18) history.features.insert("deep");

    constexpr std::uint64_t initial_namespace = 4026531836;
    const int steps = 10 << random() % 6;
    int worlds = 0;
    const auto play = [&](const char* hostname, int boot, int container) {
        const Recorded place{hostname, boot, initial_namespace + 1000ULL * container};
        World(history, random, place, worlds++, most_threads * container).play(steps);
    };
    play("north", 1, 0);
    if (history.features.contains("hosts")) play("south", 2, 0);
    if (history.features.contains("equal-host-names")) play("north", 3, 0);
    if (history.features.contains("namespaces")) {
        play("north", 1, 1);
        play("box", 1, 2);
    }
    return history;
}

}  // namespace braid::test::model
