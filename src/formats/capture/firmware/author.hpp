#pragma once

#include "formats/capture/firmware/messages.hpp"
#include "timeline/gap.hpp"
#include "timeline/stored_class.hpp"

namespace braid::capture {

/// The last field of every event that an Author adds. It is absent where the time is exact.
inline constexpr timeline::StoredMember timing_member{"timing", &timeline::types::text};

/// The thread that stands for a core.
struct CoreThread {
    std::int32_t pid = timeline::no_id;
    std::int32_t tid = timeline::no_id;
    std::int32_t cpu = timeline::no_id;
    const std::string* name = nullptr;
};

/// Adds a core's events to a batch, at the time of the message that is being read.
class Author {
public:
    Author(timeline::Batch& batch, const timeline::Catalog& catalog) : batch_(batch), catalog_(catalog) {}

    CoreThread thread;
    timeline::Time time = 0;
    Accuracy accuracy = Accuracy::exact;

    bool can_measure() const { return accuracy != Accuracy::unaligned; }
    timeline::Arena& arena() { return batch_.arena(); }

    [[gnu::always_inline]] void add(const timeline::EventClass* event_class, const auto&... values) {
        using timeline::Value;
        timeline::Event& event = sign(batch_.add(time, event_class));
        Value* stored = arena().values(sizeof...(values) + 1);
        event.stored = stored;
        ((*stored++ = values), ...);
        *stored = accuracy == Accuracy::exact
                      ? Value()
                      : Value::text(accuracy == Accuracy::delayed ? "delayed" : "unaligned");
    }

    void add_loss() { sign(batch_.add_lost(catalog_, time, std::nullopt)).cpu = timeline::no_id; }

    void add_gap() {
        using timeline::Gap;
        timeline::add_gap(
            batch_, catalog_,
            {time, time, Gap::Cause::damaged, Gap::scopes, timeline::no_id, thread.pid, thread.tid});
    }

private:
    timeline::Event& sign(timeline::Event& event) const {
        event.pid = thread.pid;
        event.tid = thread.tid;
        event.cpu = thread.cpu;
        event.thread_name = thread.name;
        return event;
    }

    timeline::Batch& batch_;
    const timeline::Catalog& catalog_;
};

}  // namespace braid::capture
