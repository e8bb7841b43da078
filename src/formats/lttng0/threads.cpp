#include "formats/lttng0/threads.hpp"

#include <unordered_map>

namespace braid::lttng0 {
namespace {

using timeline::no_id;

class ThreadFollower final : public timeline::Stream {
public:
    ThreadFollower(std::unique_ptr<timeline::Stream> events, timeline::Catalog& catalog)
        : events_(std::move(events)), catalog_(catalog) {}

    std::span<timeline::Event> next() override {
        const auto events = events_->next();
        for (timeline::Event& event : events) {
            if (event.event_class->role != timeline::Role::lost) follow(event);
        }
        return events;
    }

    void seek(timeline::Time /*time*/) override {
        events_->seek(timeline::no_time);
        running_.clear();
        threads_.clear();
    }

private:
    struct Thread {
        std::int32_t pid = no_id;
        const std::string* name = nullptr;
    };

    void follow(timeline::Event& event) {
        const auto id = [&](std::string_view field) {
            const auto value = event.fields().member(field);
            return value.type().is_integer() ? static_cast<std::int32_t>(value.as_signed()) : no_id;
        };
        const auto text = [&](std::string_view field) {
            const auto value = event.fields().member(field);
            return value.kind() == timeline::Kind::text ? value.as_text() : "";
        };
        const std::string_view name = event.event_class->name;
        std::int32_t& running = running_.try_emplace(event.cpu, no_id).first->second;
        event.tid = running;
        if (name == "kernel:sched_schedule") {
            event.tid = id("prev_pid");
            running = id("next_pid");
        } else if (name == "task_state:process_state") {
            threads_[id("pid")] = {id("tgid"), catalog_.intern(text("name"))};
        } else if (name == "kernel:process_fork") {
            const auto* inherited = threads_[id("parent_pid")].name;
            threads_[id("child_pid")] = {id("child_tgid"), inherited};
        } else if (name == "fs:exec") {
            const auto path = text("filename");
            threads_[running].name = catalog_.intern(path.substr(path.rfind('/') + 1));
        }
        if (const auto found = threads_.find(event.tid); event.tid != no_id && found != threads_.end()) {
            event.pid = found->second.pid;
            event.thread_name = found->second.name;
        }
    }

    std::unique_ptr<timeline::Stream> events_;
    timeline::Catalog& catalog_;
    std::unordered_map<std::int32_t, std::int32_t> running_;  ///< By CPU.
    std::unordered_map<std::int32_t, Thread> threads_;
};

}  // namespace

std::unique_ptr<timeline::Stream> follow_threads(std::unique_ptr<timeline::Stream> events,
                                                 timeline::Catalog& catalog) {
    return std::make_unique<ThreadFollower>(std::move(events), catalog);
}

}  // namespace braid::lttng0
