#include "analysis/analyser.hpp"

#include <algorithm>

#include "analysis/scheduler.hpp"
#include "analysis/spans.hpp"

namespace braid::analysis {
namespace {

/// From `prev_state`. The kernel marks a preemption with a bit above the states, whose place varies by
/// version.
Scheduler::Reason reason_of(std::uint64_t state, bool exiting) {
    constexpr std::uint64_t states = 0xff;
    constexpr std::uint64_t zombie_or_dead = 0x30;
    // These were TASK_DEAD in some versions, and are parked and idle in others.
    constexpr std::uint64_t perhaps_dead = 0xc0;
    if ((state & states) == 0) return Scheduler::Reason::preempted;
    if ((state & zombie_or_dead) != 0) return Scheduler::Reason::exits;
    if ((state & perhaps_dead) == 0) return Scheduler::Reason::sleeps;
    return exiting ? Scheduler::Reason::exits : Scheduler::Reason::sleeps_or_exits;
}

bool has_text(const timeline::Value& value) {
    return value.kind() == timeline::Kind::text && value.as_text() != unknown_name;
}

double as_number(const timeline::Value& value) {
    if (value.kind() == timeline::Kind::real) return value.as_real();
    return value.kind() == timeline::Kind::signed_integer ? static_cast<double>(value.as_signed())
                                                          : static_cast<double>(value.as_unsigned());
}

}  // namespace

/// Reads what each event means, and hands it to the Spans, the Scheduler or the Sink.
class Analyser::Pass {
public:
    Pass(const timeline::Catalog& catalog, Sink& sink)
        : sink_(sink),
          meanings_(catalog, names_),
          threads_(sink),
          scheduler_(threads_, sink),
          spans_(names_, threads_, sink, now_) {}

    void see(const Event& event) {
        const Meaning& meaning = meanings_.of(*event.event_class);
        if (meaning.action >= Action::loss || event.time == timeline::no_time) [[unlikely]] {
            return see_record(meaning, event);
        }
        advance(event);
        ThreadRecord& thread = author(event);
        if (meaning.action == Action::switch_record) return see_switch_record(thread, meaning, event);
        if (meaning.action == Action::decoded_begin || meaning.action == Action::decoded_end) {
            return spans_.see_decoded_call(thread, meaning, event);
        }
        scheduler_.wrote_event(thread, now_);
        if (meaning.action == Action::instant || !interpret(thread, meaning, event)) {
            sink_.instant(thread, *meaning.event_name, event);
        }
    }

    void finish() {
        now_ = latest_;
        for (ThreadRecord* thread : threads_.take_active()) {
            spans_.finish(*thread);
            scheduler_.finish(*thread, now_);
        }
        spans_.finish_machine();
        threads_.next_machine();
        scheduler_.reset();
        latest_ = timeline::no_time;
        has_waking_ = false;
    }

private:
    using Action = Meaning::Action;

    void advance(const Event& event) {
        now_ = std::clamp(event.time, -furthest_time, furthest_time);
        latest_ = std::max(latest_, now_);
    }

    ThreadRecord& author(const Event& event) {
        if (event.tid != no_id) return threads_.author(event);
        ThreadRecord* current = scheduler_.current(event.cpu);
        return current ? *current : threads_.find(no_id);
    }

    /// Returns false if the event is an instant as well, or after all.
    bool interpret(ThreadRecord& thread, const Meaning& meaning, const Event& event) {
        switch (meaning.action) {
            case Action::scope_begin:
                return spans_.push(thread, meaning.name, Span::Kind::scope, event);
            case Action::scope_end:
                return spans_.pop(thread, meaning.name, Span::Kind::scope, event);
            case Action::function_begin: {
                const Name* name = function_name(meaning, event);
                return spans_.push(thread, name ? name : &names_.of(unknown_name), Span::Kind::function,
                                   event);
            }
            case Action::function_end:
                return spans_.pop(thread, function_name(meaning, event), Span::Kind::function, event);
            case Action::async_begin:
            case Action::async_end:
                return spans_.see_async(thread, meaning, event);
            case Action::counter:
                sink_.counter(thread, *meaning.name, as_number(meaning.read(event, 0)), event);
                return true;
            case Action::cpu_frequency:
                sink_.counter(threads_.find(no_id),
                              names_.of("CPU " + std::to_string(meaning.id(event, 1)) + " frequency"),
                              1000 * as_number(meaning.read(event, 0)), event);
                return true;
            case Action::sample:
                see_sample(thread, meaning, event);
                return true;
            case Action::call_entry:
                return thread.tid > 0 && spans_.enter_call(thread, meaning, event);
            case Action::call_exit:
                return spans_.leave_call(thread, meaning, event);
            case Action::switch_tracepoint:
                see_switch(thread, meaning, event);
                return true;
            default:
                learn(thread, meaning, event);
                return false;
        }
    }

    void learn(const ThreadRecord& thread, const Meaning& meaning, const Event& event) {
        switch (meaning.action) {
            case Action::wake_up:
                return see_wake_up(thread, meaning, event);
            case Action::interrupt_entry:
            case Action::interrupt_exit:
                return scheduler_.count_interrupt(event.cpu,
                                                  meaning.action == Action::interrupt_entry ? 1 : -1);
            case Action::new_task:
                threads_.release(meaning.id(event, 0), true);
                [[fallthrough]];
            case Action::task:
                threads_.in_kernel(meaning.id(event, 0), meaning.id(event, 1), meaning.text(event, 2));
                return;
            case Action::task_exit:
                threads_.in_kernel(meaning.id(event, 0)).exiting = true;
                return;
            case Action::call_table: {
                std::string_view symbol = meaning.text(event, 1);
                if (symbol.starts_with("sys_")) symbol.remove_prefix(4);
                return spans_.name_call(meaning.id(event, 0), names_.of(symbol.substr(0, symbol.find('+'))));
            }
            default:
                return;
        }
    }

    void see_record(const Meaning& meaning, const Event& event) {
        if (meaning.action == Action::fork_record) threads_.release(event.tid, false);
        ThreadRecord& thread = event.tid == no_id ? threads_.find(no_id) : threads_.author(event);
        if (event.time != timeline::no_time && meaning.action != Action::bookkeeping) {
            advance(event);
            if (meaning.action == Action::loss) {
                see_loss(thread, event);
            } else if (thread.tid > 0) {
                thread.followed = true;
                if (meaning.action == Action::exec_record) spans_.unwind(thread, 0);
                if (meaning.action == Action::exit_record) {
                    spans_.give_up_spans(thread);
                    scheduler_.exit(thread, now_);
                }
            }
        }
        if (meaning.action == Action::loss) sink_.loss(thread, event);
    }

    /// An end may be among what was lost. Loss with a thread and a CPU is the kernel's, which writes no
    /// scopes; with a thread alone, it is the program's.
    void see_loss(ThreadRecord& loser, const Event& event) {
        if (event.tid != no_id && event.cpu == no_id) return spans_.unwind(loser, 0);
        for (ThreadRecord* thread : threads_.take_active()) {
            if (event.tid == no_id) spans_.unwind(*thread, 0);
            spans_.give_up_call(*thread);
            scheduler_.forget(*thread);
            if (!thread->stack.empty() || !thread->decoded.empty()) threads_.activate(*thread);
        }
    }

    const Name* function_name(const Meaning& meaning, const Event& event) {
        if (const std::string_view text = meaning.text(event, 0); !text.empty()) return &names_.of(text);
        const timeline::Value address = meaning.read(event, 1);
        return address ? &names_.of_address(address.as_unsigned()) : nullptr;
    }

    void see_sample(const ThreadRecord& thread, const Meaning& meaning, const Event& event) {
        const auto name_of = [&](const timeline::Value& symbol, const timeline::Value& file) {
            if (has_text(symbol)) return &names_.of(symbol.as_text());
            std::string_view path = has_text(file) ? file.as_text() : unknown_name;
            if (!path.starts_with('[')) path.remove_prefix(path.rfind('/') + 1);
            return &names_.of(path.starts_with('[') ? path : "[" + std::string(path) + "]");
        };
        frames_.assign(1, name_of(meaning.read(event, 1), meaning.read(event, 2)));
        if (const timeline::Value chain = meaning.read(event, 4); chain.kind() == timeline::Kind::array) {
            for (std::size_t index = 0; index < chain.size(); ++index) {
                // Each frame is an address, a symbol and a file. The first repeats the sample's own.
                const timeline::Value frame = chain[index];
                if (frame.kind() != timeline::Kind::structure || frame.size() < 3) break;
                if (index == 0 && frame[0].as_unsigned() == meaning.read(event, 0).as_unsigned()) continue;
                frames_.push_back(name_of(frame[1], frame[2]));
            }
        }
        const timeline::Value period = meaning.read(event, 3);
        sink_.sample(thread, {frames_, period ? period.as_unsigned() : 1}, event);
    }

    void leave_cpu(ThreadRecord& thread, const Event& event, Scheduler::Reason reason,
                   Scheduler::Witness witness) {
        if (reason == Scheduler::Reason::exits) spans_.give_up_spans(thread);
        scheduler_.switch_out(thread, event.cpu, now_, reason, witness);
    }

    void see_switch_record(ThreadRecord& thread, const Meaning& meaning, const Event& event) {
        using enum Scheduler::Reason;
        if (meaning.fields[2]) scheduler_.follow_all();
        // perf also calls a thread 0 if it is outside its PID namespace.
        if (event.tid <= 0) return;
        if (meaning.text(event, 0) != "out") {
            return scheduler_.switch_in(thread, event.cpu, now_, Scheduler::Witness::record);
        }
        const bool is_preempted = meaning.read(event, 1).as_unsigned() != 0;
        leave_cpu(thread, event, is_preempted ? preempted : sleeps, Scheduler::Witness::record);
    }

    void see_switch(ThreadRecord& thread, const Meaning& meaning, const Event& event) {
        const std::int32_t previous_id = meaning.id(event, 0);
        if (event.tid > 0 && previous_id > 0 && event.tid != previous_id) {
            threads_.set_kernel_id(thread, previous_id);
        }
        // Only perf can follow single processes, only its events name one, and it never follows idling.
        if (previous_id == 0 || event.pid == no_id) scheduler_.follow_all();
        ThreadRecord& previous = threads_.in_kernel(previous_id, no_id, meaning.text(event, 3));
        leave_cpu(previous, event, reason_of(meaning.read(event, 2).as_unsigned(), previous.exiting),
                  Scheduler::Witness::tracepoint);
        scheduler_.switch_in(threads_.in_kernel(meaning.id(event, 1), no_id, meaning.text(event, 4)),
                             event.cpu, now_, Scheduler::Witness::tracepoint);
    }

    void see_wake_up(const ThreadRecord& thread, const Meaning& meaning, const Event& event) {
        // TRACE_FLAG_HARDIRQ, TRACE_FLAG_SOFTIRQ and TRACE_FLAG_NMI
        constexpr std::uint64_t interrupt_flags = 0x08 | 0x10 | 0x40;
        has_waking_ |= meaning.event_name->text.ends_with("waking");
        const bool is_waker = thread.tid > 0 && (meaning.names_waker || !has_waking_) &&
                              (meaning.read(event, 2).as_unsigned() & interrupt_flags) == 0 &&
                              !scheduler_.in_interrupt(event.cpu);
        scheduler_.wake(threads_.in_kernel(meaning.id(event, 0), no_id, meaning.text(event, 1)),
                        is_waker ? &thread : nullptr, now_);
    }

    Sink& sink_;
    Names names_;
    Meanings meanings_;
    Threads threads_;
    Scheduler scheduler_;
    Time now_ = 0;
    Spans spans_;
    Time latest_ = timeline::no_time;
    bool has_waking_ = false;
    std::vector<const Name*> frames_;
};

Analyser::Analyser(const timeline::Catalog& catalog, Sink& sink)
    : pass_(std::make_unique<Pass>(catalog, sink)) {}

Analyser::~Analyser() = default;

void Analyser::see(std::span<const Event> events) {
    for (const Event& event : events) {
        pass_->see(event);
    }
}

void Analyser::finish() {
    pass_->finish();
}

}  // namespace braid::analysis
