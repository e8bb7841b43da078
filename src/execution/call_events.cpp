#include "execution/call_events.hpp"

#include <algorithm>
#include <utility>

#include "execution/call_bundler.hpp"
#include "timeline/batch.hpp"
#include "timeline/filter.hpp"
#include "timeline/gap.hpp"

#include "timeline/stored_class.hpp"

namespace braid::execution {
namespace {

using timeline::EventClass;
using timeline::Role;
using timeline::Value;
namespace types = timeline::types;

constexpr timeline::StoredMember binary_id{timeline::kept_fields::binary_id, &types::address,
                                           timeline::Field::Use::hidden};
constexpr timeline::StoredMember function_address{timeline::kept_fields::function_address, &types::address,
                                                  timeline::Field::Use::hidden};
constexpr timeline::StoredMember earlier_instructions{timeline::kept_fields::earlier_instructions,
                                                      &types::u64, timeline::Field::Use::hidden};

class CallStream final : public timeline::Stream, private CallListener, private CallBundler::Output {
public:
    CallStream(std::shared_ptr<Trace> trace, timeline::Catalog& catalog)
        : trace_(std::move(trace)),
          catalog_(catalog),
          bundle_class_(catalog.bundle_class()),

          begin_class_(add_stored_class(catalog, "braid:call:begin", Role::function_begin,
                                        {{"function", &types::text},
                                         {"binary", &types::text},
                                         {"depth", &types::u64},
                                         {"timing", &types::text},
                                         {"partial", &types::boolean},
                                         binary_id,
                                         function_address,
                                         earlier_instructions})),
          end_class_(add_stored_class(catalog, "braid:call:end", Role::function_end,
                                      {{"function", &types::text},
                                       {"binary", &types::text},
                                       {"depth", &types::u64},
                                       {"timing", &types::text},
                                       {"partial", &types::boolean},
                                       {"instructions", &types::u64}})),
          gap_class_(add_stored_class(catalog, "braid:gap", Role::event, {{"timing", &types::text}})) {
        if (trace_->may_hide_tasks())
            switch_class_ =
                add_stored_class(catalog, "braid:switch", Role::cpu_switch, {{"direction", &types::text}});
        const std::string protocols = trace_->protocol();
        const auto add_message = [&](std::string_view protocol, Step::Kind kind, const char* channel) {
            message_classes_.push_back(protocols.find(protocol) == std::string::npos
                                           ? nullptr
                                           : add_stored_class(catalog, name_of_message(kind), Role::event,
                                                              {{"master", &types::u64},
                                                               {channel, &types::u64},
                                                               {"value", &types::address},
                                                               {"bits", &types::u64},
                                                               {"timing", &types::text}}));
        };
        add_message("STM", Step::Kind::stm_message, "channel");
        add_message("ITM", Step::Kind::itm_message, "channel");
        add_message("ITM", Step::Kind::hardware_message, "discriminator");
        add_message("ETE", Step::Kind::instrumentation, "channel");
    }

    ~CallStream() override {
        // A reader of a window stops asking before the end.
        try {
            warn_once();
        } catch (...) {  // NOLINT(bugprone-empty-catch): a warning that cannot be given is dropped
        }
    }

    std::span<timeline::Event> next() override {
        batch_.clear();
        if (bundler_) bundler_->clear();
        if (!reader_) start();
        while (has_room() && !is_finished_) {
            if (rest_.steps.empty()) rest_ = reader_->next_unclipped();
            if (rest_.steps.empty()) {
                calls_->finish();
                is_finished_ = true;
                warn_once();
                break;
            }
            constexpr std::size_t steps_at_once = 64;
            const auto steps = rest_.steps.first(std::min(rest_.steps.size(), steps_at_once));
            rest_.steps = rest_.steps.subspan(steps.size());
            if (rest_.owner.thread != last_thread_ && trace_->has_times())
                calls_->end_exited(steps.front().time);
            last_thread_ = rest_.owner.thread;
            calls_->follow({rest_.owner, steps});
        }
        if (bundler_) bundler_->finish_batch();
        return batch_.events();
    }

    void seek(Time time) override {
        reader_.reset();
        from_ = time;
    }

    bool demand(const timeline::Demand& demand) override {
        bundler_.reset();
        if (demand.sums_calls && !demand.filter->has_globs() && !demand.filter->has_condition() &&
            demand.range == timeline::Demand().range)
            bundler_.emplace(static_cast<CallBundler::Output&>(*this), begin_class_, end_class_);
        return bundler_.has_value();
    }

private:
    /// While there are only keys, the batch would take back their values.
    bool has_room() {
        return bundler_ ? !bundler_->is_full() && batch_.events().size() < 256 : batch_.has_room();
    }

    void start() {
        // Enough to find most callers, and little enough to keep the first event prompt.
        constexpr std::uint64_t steps_ahead = 1 << 20;
        // Finding tasks has taken a whole pass already, and they are followed from the start.
        const Tasks& tasks = tasks_of(*trace_);
        if (!tasks.switches.empty()) from_ = timeline::no_time;
        if (outlook_from_ != from_)
            outlook_ = look_ahead(*trace_, Order::by_time, {from_}, false,
                                  tasks.switches.empty() ? steps_ahead : UINT64_MAX);
        outlook_from_ = from_;
        trace_->code_map().forget_losses();
        reader_ = std::make_unique<Reader>(*trace_, Order::by_time, Window{from_}, Detail::transfers);
        calls_ = std::make_unique<Calls>(static_cast<CallListener&>(*this), tasks, outlook_);
        rest_ = {};
        last_thread_ = nullptr;
        latest_ = timeline::no_time;
        is_finished_ = false;
    }

    void warn_once() {
        if (!std::exchange(has_warned_, true)) trace_->code_map().warn_of_losses();
    }

    [[gnu::always_inline]] timeline::Event& add_event(const EventClass* event_class, const Owner& owner,
                                                      Time time) {
        timeline::Event& event = batch_.add(time, event_class);
        const Thread& thread = *owner.thread;
        event.pid = thread.pid();
        event.tid = thread.tid;
        event.cpu = owner.cpu;
        event.thread_name = thread.name;
        return event;
    }

    /// In place: copying values that were only just stored would stall.
    [[gnu::always_inline]] void store(timeline::Event& event, const auto&... values) {
        Value* stored = batch_.arena().values(sizeof...(values));
        event.stored = stored;
        ((*stored++ = values), ...);
    }

    [[gnu::always_inline]] void store_call(timeline::Event& event, const Call& call, const auto&... more) {
        const Timing timing =
            call.time < event.time ? std::max(call.timing, Timing::interpolated) : call.timing;
        store(event, Value::text(call.function->name), Value::text(call.function->module->path()),
              Value::integer(call.depth), Value::text(name_of(timing)),
              Value::integer(1, call.is_partial ? &types::boolean : &types::absent), more...);
    }

    /// See meaning::DecodedCall::earlier_instructions.
    static bool is_outset(const Call& call) { return call.is_first || call.instructions != 0; }

    [[gnu::always_inline]] void store_begin(timeline::Event& event, const Call& call) {
        const std::optional<std::uint64_t> address = call.function->address();
        store_call(event, call, Value::integer(call.function->module->id(), &types::address),
                   Value::integer(address.value_or(0), address ? &types::address : &types::absent),
                   Value::integer(call.instructions, is_outset(call) ? &types::u64 : &types::absent));
    }

    /// For an event that no row stands for.
    [[gnu::always_inline]] timeline::Event& add_single(const EventClass* event_class, const Owner& owner,
                                                       Time time) {
        if (bundler_) bundler_->flush();
        return add_event(event_class, owner, latest_ = std::max(latest_, time));
    }

    void add_begin(const Owner& owner, const Call& call) override {
        store_begin(add_event(begin_class_, owner, call.time), call);
    }

    void add_bundle(const Owner& owner, Time time, const timeline::Bundle& bundle) override {
        add_event(bundle_class_, owner, time).record = reinterpret_cast<const std::uint8_t*>(&bundle);
    }

    timeline::Event describe(const Call& call) override {
        timeline::Event event{.event_class = begin_class_};
        store_begin(event, call);
        return event;
    }

    void begin(const Owner& owner, const Call& call) override {
        latest_ = std::max(latest_, call.time);
        if (bundler_ && !is_outset(call) && bundler_->begin(owner, call, latest_)) return;
        store_begin(add_single(begin_class_, owner, call.time), call);
    }

    void end(const Owner& owner, const Call& call) override {
        latest_ = std::max(latest_, call.time);
        if (bundler_ && bundler_->end(owner, call, latest_)) return;
        store_call(add_single(end_class_, owner, call.time), call, Value::integer(call.instructions));
    }

    void begin_turn(const Owner& owner, const Step& step) override {
        store(add_single(switch_class_, owner, step.time), Value::text("in"));
    }

    void end_turn(const Owner& owner, const Step& step) override {
        store(add_single(switch_class_, owner, step.time), Value::text("out"));
    }

    void lose_turns(const Owner& core, const Step& step) override {
        if (bundler_) bundler_->flush();
        latest_ = std::max(latest_, step.time);
        timeline::add_gap(
            batch_, catalog_,
            {.begin = latest_, .end = latest_, .hides = timeline::Gap::kernel, .cpu = core.cpu});
        // Otherwise the exceptions on the core's own thread would suggest that it runs.
        end_turn(core, step);
    }

    void note(const Owner& owner, const Step& step) override {
        const Value timing = Value::text(name_of(step.timing));
        if (!step.is_message()) return store(add_single(gap_class_, owner, step.time), timing);
        const EventClass* event_class =
            message_classes_[static_cast<int>(step.kind) - static_cast<int>(Step::Kind::stm_message)];
        if (!event_class) return;
        store(add_single(event_class, owner, step.time),
              step.kind == Step::Kind::stm_message ? Value::integer(step.end) : Value(),
              step.kind != Step::Kind::instrumentation ? Value::integer(step.count) : Value(),
              Value::integer(step.start, &types::address), Value::integer(step.size), timing);
    }

    std::shared_ptr<Trace> trace_;
    const timeline::Catalog& catalog_;
    const EventClass* bundle_class_;

    const EventClass* begin_class_;
    const EventClass* end_class_;
    const EventClass* gap_class_;
    const EventClass* switch_class_ = nullptr;
    std::vector<const EventClass*> message_classes_;  ///< In the order of Step::Kind

    Time from_ = timeline::no_time;
    std::optional<Time> outlook_from_;
    Outlook outlook_;
    std::unique_ptr<Reader> reader_;
    std::unique_ptr<Calls> calls_;
    Stretch rest_;
    const Thread* last_thread_ = nullptr;
    Time latest_ = timeline::no_time;

    bool is_finished_ = false;
    bool has_warned_ = false;
    /// With their values, more would not stay in the first-level cache.
    timeline::Batch batch_{64};
    std::optional<CallBundler> bundler_;
};

}  // namespace

std::unique_ptr<timeline::Stream> call_events(std::shared_ptr<Trace> trace, timeline::Catalog& catalog) {
    return std::make_unique<CallStream>(std::move(trace), catalog);
}

std::string describe(Trace& trace) {
    return trace.protocol() + (trace.timing() == Timing::exact ? ", with exact and interpolated times"
                               : trace.has_times()             ? ", with unaligned times"
                                                               : ", with instructions counted for time");
}

}  // namespace braid::execution
