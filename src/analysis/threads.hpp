#pragma once

#include <array>
#include <deque>
#include <unordered_map>

#include "analysis/activity.hpp"

namespace braid::analysis {

/// A thread, and all that is open in it.
struct ThreadRecord : Thread {
    enum class Phase : std::uint8_t {
        unknown,
        /// It wrote an event, so it ran; whether it went on doing so shows only if its switches are traced.
        presumed,
        running,
        runnable,
        asleep,
        ended,
    };

    std::vector<Span> stack;
    std::vector<Span> decoded;
    /// Its name is null outside a system call.
    Span call;
    bool call_is_numbered = false;
    /// Two tracepoints report the call, one by name and one by number.
    bool call_is_doubled = false;

    Phase phase = Phase::unknown;
    Time since = 0;
    /// Where its last interval ended.
    Time accounted = timeline::no_time;
    Time last_event = timeline::no_time;
    std::int32_t cpu = no_id;
    const Name* sleeps_in = nullptr;
    bool woken = false;
    /// The trace has its switches, rather than only naming it in those of others.
    bool followed = false;
    /// A tracepoint has switched it out, and perf's own record of that may follow.
    bool awaits_record = false;
    bool exiting = false;
    /// Only a wake-up would show that its sleep is not its end.
    bool may_be_dead = false;
    bool is_active = false;
    const std::string* reported_name = nullptr;
};

/// The threads by their IDs.
class Threads {
public:
    explicit Threads(Sink& sink) : sink_(sink) {}

    ThreadRecord& find(std::int32_t tid, std::int32_t pid = no_id, std::string_view name = {}) {
        ThreadRecord*& recent = recent_[static_cast<std::uint32_t>(tid) % recent_.size()];
        if (!recent || recent->tid != tid) [[unlikely]] {
            ThreadRecord*& known = by_id_[tid];
            recent = known ? known : known = &add(tid, pid, name);
        }
        return *recent;
    }
    /// The thread that wrote an event with a thread ID.
    ThreadRecord& author(const Event& event) {
        ThreadRecord& thread = find(event.tid, event.pid, event.thread_name ? *event.thread_name : no_name);
        if (event.thread_name != thread.reported_name || (event.pid != thread.pid && event.pid != no_id))
            [[unlikely]] {
            const bool is_new = event.thread_name && event.thread_name != thread.reported_name;
            thread.reported_name = event.thread_name;
            update(thread, event.pid, is_new ? *event.thread_name : no_name);
        }
        return thread;
    }
    /// By an ID in a tracepoint's fields, which inside a PID namespace is not the one that events carry.
    ThreadRecord& in_kernel(std::int32_t id, std::int32_t pid = no_id, std::string_view name = {});
    void set_kernel_id(ThreadRecord& thread, std::int32_t id) { by_kernel_id_[id] = &thread; }

    /// Takes what is known of the two.
    void update(ThreadRecord& thread, std::int32_t pid, std::string_view name);
    /// A thread is created. If the last with this ID has ended, the ID no longer finds it.
    void release(std::int32_t id, bool is_kernel_id);

    /// The active threads are those that may have something open.
    void activate(ThreadRecord& thread) {
        if (!thread.is_active) active_.push_back(&thread);
        thread.is_active = true;
    }
    std::vector<ThreadRecord*> take_active();
    void next_machine();

private:
    static inline const std::string no_name;
    ThreadRecord& add(std::int32_t tid, std::int32_t pid, std::string_view name);

    Sink& sink_;
    std::uint32_t machine_ = 0;
    std::deque<ThreadRecord> threads_;
    std::unordered_map<std::int32_t, ThreadRecord*> by_id_;
    /// Empty unless the two kinds of ID differ.
    std::unordered_map<std::int32_t, ThreadRecord*> by_kernel_id_;
    std::array<ThreadRecord*, 1024> recent_{};
    std::vector<ThreadRecord*> active_;
};

}  // namespace braid::analysis
