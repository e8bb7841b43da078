#include <fmt/core.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/quantity.hpp"
#include "execution/calls.hpp"
#include "output/listing/flow_output.hpp"

namespace braid::listing {
namespace {

using execution::Call;
using execution::Owner;

std::string_view name_of_note(const execution::Step& step) {
    return step.is_message() ? execution::name_of_message(step.kind) : "gap";
}

class TreeWriter final : public execution::CallListener {
public:
    TreeWriter(execution::Time start, timeline::TimeUnit unit) : start_(start), unit_(unit) {}

    void begin(const Owner& owner, const Call& call) override {
        release();
        held_ = {owner, call};
    }

    void end(const Owner& owner, const Call& call) override {
        const bool is_leaf = held_ && held_->first.thread == owner.thread;
        if (is_leaf) {
            start_call(held_->first, held_->second, "");
            held_.reset();
        } else {
            release();
            start_line(owner, call.time, call.timing, call.depth).append("} ").append(name(*call.function));
        }
        text_.append("  ")
            .append(format_count(call.instructions))
            .append(call.instructions == 1 ? " instruction" : " instructions");
        text_ += call.is_partial ? " (unfinished)\n" : "\n";
    }

    void note(const Owner& owner, const execution::Step& step) override {
        release();
        start_line(owner, step.time, step.timing, 0) +=
            step.is_message()
                ? fmt::format("{} channel={} value={:#x}\n", name_of_note(step), step.count, step.start)
                : "-- trace is missing here --\n";
    }

    void finish() {
        release();
        write_standard_output(text_);
    }

private:
    const std::string& name(const execution::Function& function) {
        const auto [entry, is_new] = names_.try_emplace(&function);
        if (is_new) entry->second = terminal_text(function.name);
        return entry->second;
    }

    std::string& start_line(const Owner& owner, execution::Time time, execution::Timing timing,
                            std::uint32_t depth) {
        constexpr std::uint32_t deepest_indent = 48;
        constexpr std::int64_t second = 1'000'000'000;
        write_when_full(text_);
        if (owner.thread != thread_) {
            text_.append("# ").append(describe_thread(*owner.thread)).append("\n");
            thread_ = owner.thread;
        }
        const execution::Time since = std::max(time, start_) - start_;
        const char mark = " ~?"[static_cast<int>(timing)];
        text_ += unit_ == timeline::TimeUnit::nanoseconds
                     ? fmt::format("{:4}.{:09}{} ", since / second, since % second, mark)
                     : fmt::format("{:10} {}{} ", since, name_of(unit_), mark);
        text_.append(std::size_t{2} * std::min(depth, deepest_indent), ' ');
        if (depth > deepest_indent) text_.append("[").append(std::to_string(depth)).append("] ");
        return text_;
    }

    void start_call(const Owner& owner, const Call& call, std::string_view ending) {
        constexpr std::string_view entries[] = {"", " (tail call)", " (handler)"};
        start_line(owner, call.time, call.timing, call.depth)
            .append(name(*call.function))
            .append(call.is_partial ? " (already running)" : entries[static_cast<int>(call.entry)])
            .append(ending);
    }

    /// A call is held until it is known whether it makes any of its own.
    void release() {
        if (held_) start_call(held_->first, held_->second, " {\n");
        held_.reset();
    }

    execution::Time start_;
    timeline::TimeUnit unit_;
    std::string text_;
    const execution::Thread* thread_ = nullptr;
    std::optional<std::pair<Owner, Call>> held_;
    std::unordered_map<const execution::Function*, std::string> names_;
};

class JsonCallWriter final : public execution::CallListener {
public:
    void begin(const Owner& owner, const Call& call) override {
        constexpr std::string_view entries[] = {"call", "tail_call", "exception"};
        start_call("call", owner, call)
            .append(R"(,"entry":")")
            .append(entries[static_cast<int>(call.entry)])
            .append("\"}}\n");
    }

    void end(const Owner& owner, const Call& call) override {
        start_call("return", owner, call)
            .append(R"(,"instructions":)")
            .append(std::to_string(call.instructions))
            .append("}}\n");
    }

    void note(const Owner& owner, const execution::Step& step) override {
        start_line(name_of_note(step), owner, step.time, step.timing);
        if (step.is_message())
            text_ += fmt::format(R"(,"channel":{},"value":"{:#x}")", step.count, step.start);
        text_ += "}}\n";
    }

    void finish() const { write_standard_output(text_); }

private:
    void start_line(std::string_view name, const Owner& owner, execution::Time time,
                    execution::Timing timing) {
        write_when_full(text_);
        if (owner != owner_) origin_ = json_origin(owner_ = owner);
        text_ += fmt::format(R"({{"name":"{}","time":{},{}"fields":{{"timing":"{}")", name, time, origin_,
                             execution::name_of(timing));
    }

    std::string& start_call(std::string_view name, const Owner& owner, const Call& call) {
        start_line(name, owner, call.time, call.timing);
        const auto [entry, is_new] = names_.try_emplace(call.function);
        if (is_new) {
            entry->second = R"(,"function":)" + json_string(call.function->name) + R"(,"binary":)" +
                            json_string(call.function->module->path()) + R"(,"depth":)";
        }
        return text_.append(entry->second)
            .append(std::to_string(call.depth))
            .append(call.is_partial ? R"(,"partial":true)" : "");
    }

    std::string text_;
    Owner owner_;
    std::string origin_;
    std::unordered_map<const execution::Function*, std::string> names_;
};

class CallCounter final : public execution::CallListener {
public:
    void begin(const Owner& owner, const Call& call) override {
        totals_[call.function].calls += !call.is_partial;
        Stack& stack = stacks_[owner.thread];
        stack.inner.push_back(call.instructions);
        ++stack.open[call.function];
    }

    void end(const Owner& owner, const Call& call) override {
        Stack& stack = stacks_[owner.thread];
        Counts& counts = totals_[call.function];
        counts.own += call.instructions - stack.inner.back();
        if (--stack.open[call.function] == 0) counts.total += call.instructions;
        stack.inner.pop_back();
        if (!stack.inner.empty()) stack.inner.back() += call.instructions;
    }

    void finish() const {
        std::vector<std::pair<const execution::Function*, Counts>> rows(totals_.begin(), totals_.end());
        std::ranges::sort(rows, {}, [](const auto& row) {
            return std::tuple(~row.second.own, std::string_view(row.first->name), row.first->module->path());
        });
        std::string text =
            fmt::format("{:>13} {:>15} {:>15}  {}\n", "calls", "instructions", "with callees", "function");
        for (const auto& [function, counts] : rows) {
            text += fmt::format("{:>13} {:>15} {:>15}  {}  ({})\n", format_count(counts.calls),
                                format_count(counts.own), format_count(counts.total),
                                terminal_text(function->name), terminal_text(function->module->short_name()));
        }
        write_standard_output(text);
    }

private:
    struct Counts {
        std::uint64_t calls = 0;
        std::uint64_t own = 0;
        std::uint64_t total = 0;
    };

    struct Stack {
        std::vector<std::uint64_t> inner;  ///< The instructions of each frame's callees
        std::unordered_map<const execution::Function*, std::uint64_t> open;
    };

    std::unordered_map<const execution::Function*, Counts> totals_;
    std::unordered_map<const execution::Thread*, Stack> stacks_;
};

}  // namespace

std::optional<execution::Time> find_start(execution::Trace& trace) {
    execution::Reader reader(trace, execution::Order::by_time);
    const execution::Stretch first = reader.next();
    if (!first.steps.empty()) return first.steps.front().time;
    trace.code_map().warnings().note(trace.code_map().name() + ": no execution was found in the trace");
    return std::nullopt;
}

std::string describe_thread(const execution::Thread& thread) {
    return terminal_text(thread.name_text().empty() ? "thread" : thread.name_text()) +
           (thread.tid == timeline::no_id ? "" : " " + std::to_string(thread.tid));
}

std::string json_origin(const Owner& owner) {
    std::string text;
    for (const auto& [key, id] :
         {std::pair("pid", owner.thread->pid()), {"tid", owner.thread->tid}, {"cpu", owner.cpu}}) {
        if (id != timeline::no_id) text += fmt::format(R"("{}":{},)", key, id);
    }
    return text;
}

bool print_calls(execution::Trace& trace, const Options& options) {
    const std::optional<execution::Time> start = find_start(trace);
    if (!start) return false;
    const auto print = [&](auto writer) {
        execution::follow_calls(trace, writer, chosen_window(trace, options, *start));
        writer.finish();
        return true;
    };
    return options.format == Format::text    ? print(TreeWriter(*start, trace.unit()))
           : options.format == Format::jsonl ? print(JsonCallWriter())
                                             : print(CallCounter());
}

}  // namespace braid::listing
