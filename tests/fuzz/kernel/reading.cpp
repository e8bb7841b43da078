#include "fuzz/kernel/reading.hpp"

#include "base/error.hpp"
#include "execution/calls.hpp"
#include "execution/profile.hpp"
#include "fuzz/model.hpp"
#include "fuzz/target.hpp"

namespace braid::fuzz {
namespace {

using timeline::Kind;

constexpr std::size_t most_events = 5000;

void touch_value(const timeline::Value& value) {
    static std::string copy;
    if (value.kind() == Kind::text) copy = value.as_text();
    if (value.kind() != Kind::array && value.kind() != Kind::structure) return;
    constexpr std::size_t most_members = 64;
    for (std::size_t index = 0; index < value.size(); ++index) {
        if (index == most_members && value.kind() == Kind::array) index = value.size() - 1;
        touch_value(value[index]);
    }
}

/// The time of each event.
std::vector<timeline::Time> read_stream(timeline::Stream& stream) try {
    std::vector<timeline::Time> times;
    for (std::span<timeline::Event> events;
         times.size() < most_events && !(events = stream.next()).empty();) {
        for (const timeline::Event& event : events) {
            touch_value(event.fields());
            times.push_back(event.time);
        }
    }
    return times;
} catch (const Error&) {
    require(false, "once a trace is open, damage is only a warning");
    throw;
}

class NestingCheck final : public execution::CallListener {
public:
    void begin(const execution::Owner& owner, const execution::Call& call) override {
        auto& stack = stacks_[owner.thread];
        require(call.depth == stack.size(), "a call's depth is the number that are open");
        stack.push_back(call.function);
    }
    void end(const execution::Owner& owner, const execution::Call& call) override {
        auto& stack = stacks_[owner.thread];
        require(!stack.empty() && stack.back() == call.function, "calls nest");
        stack.pop_back();
    }
    void finish() const {
        for (const auto& [thread, stack] : stacks_) {
            require(stack.empty(), "each call that begins also ends");
        }
    }

private:
    std::map<const execution::Thread*, std::vector<const execution::Function*>> stacks_;
};

}  // namespace

void read_kernel_trace(formats::Opener open, Bytes input, const std::string& sysroot) {
    formats::Context context{{.sysroot = sysroot}, timeline::Warnings({})};
    const std::string path = scratch_file("trace", input);
    auto sources = open({path, "trace", false, std::string(as_text(input).substr(0, 16))}, context);
    if (sources.empty()) throw Error("it has no magic number");
    for (const formats::Source& source : sources) {
        const std::vector<timeline::Time> times = read_stream(*source.events);
        if (times.empty() || times.size() >= most_events) continue;
        source.events->seek(times[times.size() / 2]);
        read_stream(*source.events);
        if (!source.info.instructions) continue;
        NestingCheck check;
        execution::follow_calls(*source.info.instructions, check);
        check.finish();
        execution::Profile().add(*source.info.instructions, {});
    }
    analyse(std::move(sources), context);
}

}  // namespace braid::fuzz
