#pragma once

#include <map>
#include <unordered_map>

#include "timeline/event.hpp"

namespace braid::timeline {

/// For an event whose role is `cpu_switch`.
inline bool is_switch_out(const Event& event) {
    return event.fields().member("direction").as_text() == "out";
}

/// `braid:call:begin` or `braid:call:end`, from instruction trace.
inline bool is_decoded_call(const EventClass& event_class) {
    return (event_class.role == Role::function_begin || event_class.role == Role::function_end) &&
           event_class.name.starts_with("braid:call:") && event_class.fields().size() > 2;
}

/// Pairs the two ends of spans and function calls, in bounded memory.
class SpanTracker {
public:
    struct Place {
        /// How many spans of its thread enclose the event.
        std::size_t depth = 0;
        /// For an end whose beginning is known, or for how long a thread that is switched in was off.
        std::optional<Time> duration;
    };

    /// Call this for every event, in order; it may be left out where `matters` is false.
    Place see(const Event& event) {
        if (!matters(event) && stacks_.empty() && calls_.empty()) return {};
        return track(event);
    }
    static bool matters(const Event& event) {
        return event.event_class->role >= Role::lost && event.event_class->role <= Role::cpu_switch;
    }

private:
    struct OpenSpan {
        std::string_view name;
        Time begin;
    };
    using Stack = std::vector<OpenSpan>;

    struct Calls {
        std::uint32_t depth = 0;
        /// The depth and time of those whose beginning was seen.
        std::vector<std::pair<std::uint32_t, Time>> begins;
    };

    Place track(const Event& event);
    Place track_call(const Event& event, std::size_t depth);
    Place track_span(const Event& event, Stack* stack);
    Stack* find_stack(std::int32_t thread);
    std::optional<Time> track_async(const Event& event);
    std::optional<Time> track_switch(const Event& event);

    std::unordered_map<std::int32_t, Stack> stacks_;
    std::unordered_map<std::int32_t, Calls> calls_;
    std::int32_t cached_thread_ = 0;
    Stack* cached_stack_ = nullptr;
    std::unordered_map<std::int32_t, Time> switched_out_;
    /// By process, name and ID.
    std::map<std::tuple<std::int32_t, std::string_view, std::uint64_t>, Time> async_begins_;
};

}  // namespace braid::timeline
