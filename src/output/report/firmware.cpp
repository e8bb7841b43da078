#include "output/report/firmware.hpp"

#include "timeline/producers/cortex_m.hpp"

namespace braid::output {

namespace meaning = timeline::meaning;
namespace producers = timeline::producers;

FirmwareFindings::FirmwareFindings(const timeline::Catalog& catalog, std::size_t most_lines)
    : most_lines_(most_lines) {
    for (const timeline::EventClass& event_class : catalog.classes()) {
        if (producers::begins_exception(event_class))
            exception_names_.insert(event_class.meaning->as<meaning::ScopeBegin>().name);
        if (event_class.name == "isr_enter") exception_names_.insert(timeline::interrupt_span);
        const bool is_line =
            event_class.name == producers::line_event && event_class.meaning->is<meaning::Mark>();
        if (!is_line && !producers::is_watchpoint(event_class)) continue;
        uses_.resize(event_class.index + 1);
        uses_.back() = is_line ? Use::line : Use::watchpoint;
    }
}

void FirmwareFindings::see(const query::Batch& batch) {
    if (uses_.empty()) return;
    for (const timeline::Event* event : batch.chosen) {
        const std::size_t index = event->event_class->index;
        const Use use = index < uses_.size() ? uses_[index] : Use::none;
        if (use == Use::watchpoint) add_reading(*event);
        if (use == Use::line) add_line(*event);
    }
}

void FirmwareFindings::add_reading(const timeline::Event& event) {
    const auto& counter = event.event_class->meaning->as<meaning::Counter>();
    auto found = std::ranges::find_if(watchpoints, [&](const Watchpoint& each) {
        return each.thread == event.thread->index && each.name == counter.name;
    });
    if (found == watchpoints.end()) found = watchpoints.insert(found, {counter.name, event.thread->index});
    const timeline::Value value = counter.value.value(event);
    ++found->count;
    found->last = value.type().is_integer() ? value.as_unsigned() : 0;
    found->min = std::min(found->min, found->last);
    found->max = std::max(found->max, found->last);
}

void FirmwareFindings::add_line(const timeline::Event& event) {
    ++line_count;
    const timeline::Value port = event.fields().member("channel");
    last_lines.push_back({event.time, event.thread->index, port.type().is_integer() ? port.as_unsigned() : 0,
                          std::string(event.event_class->meaning->as<meaning::Mark>().message(event))});
    if (last_lines.size() > most_lines_) last_lines.pop_front();
}

void FirmwareFindings::find_longest_exception(const analysis::Statistics& statistics) {
    for (const analysis::SpanTotals& totals : statistics.spans) {
        if (totals.longest.empty() || !exception_names_.contains(totals.name->text)) continue;
        const analysis::Instance& longest = totals.longest.front();
        if (!longest_exception || longest.span.duration() > longest_exception->span.duration())
            longest_exception = longest;
    }
}

}  // namespace braid::output
