#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/escape.hpp"
#include "output/print/call_line.hpp"
#include "output/print/line_plan.hpp"
#include "output/print/writer.hpp"

namespace braid::output {
namespace {

using timeline::Event;
using timeline::no_id;
using timeline::Role;
using timeline::Time;
using timeline::TimeUnit;

constexpr std::uint64_t one_second = 1'000'000'000;
constexpr std::size_t previewed_events = 4096;
constexpr std::size_t widest_name_column = 32;
constexpr std::size_t deepest_indent = 32;
constexpr std::size_t origin_count = 1024;

std::string spaces_up_to(std::size_t width, std::size_t used) {
    return std::string(width - std::min(width, used), ' ');
}

/// As format_duration, with three decimals and without its cost.
char* put_duration(char* out, Time duration) {
    if (duration < 1000) return put(put_signed(out, duration), " ns");
    const int step = duration < 1'000'000 ? 0 : duration < Time{one_second} ? 1 : 2;
    const auto thousandths = static_cast<std::uint64_t>(step == 0   ? duration
                                                        : step == 1 ? duration / 1000
                                                                    : duration / 1'000'000);
    out = put(put_decimal(out, thousandths / 1000), ".");
    out = put_spread(out, spread_digits(thousandths % 1000) >> 40, 3);
    return put(out, step == 0 ? " us" : step == 1 ? " ms" : " s");
}

/// An ID in decimal; nothing for an unknown one.
class Digits {
public:
    explicit Digits(std::int32_t id) : size_(id == no_id ? 0 : put_signed(digits_, id) - digits_) {}
    std::string_view text() const { return {digits_, size_}; }

private:
    char digits_[32];
    std::size_t size_;
};

class TextWriter final : public Writer {
public:
    explicit TextWriter(const TextOptions& options)
        : start_(options.start),
          unit_(options.unit),
          source_units_(options.source_units),
          paint_{options.colour} {
        std::ranges::transform(options.architectures, std::back_inserter(processors_), processor_named);
    }

    void measure(const Event& event, std::size_t depth) {
        widen(shown_name(event.thread_name), Digits(event.tid), Digits(event.cpu));
        widen_titles(2 * depth + plan_for(event).title_width);
    }

    void set_columns(const Columns& columns) override {
        columns_ = columns;
        forget_origins();
    }

protected:
    char* write(char* out, std::span<const Event> events, std::span<const Place> places) override {
        for (std::size_t index = 0; index < events.size(); ++index) {
            out = write_line(out, events[index], places[index]);
        }
        return out;
    }

private:
    struct ShownName {
        std::string text;
        std::size_t width = 0;
    };

    /// The thread and CPU columns of a line.
    struct Origin {
        std::int32_t tid = no_id;
        std::int32_t cpu = no_id;
        const std::string* name = nullptr;
        bool valid = false;
        Snippet text;
    };

    struct Plan : LinePlan {
        Plan(const timeline::EventClass& event_class, Paint paint)
            : LinePlan(event_class, paint), system_call(CallLine::of(event_class, fields)) {}

        std::optional<CallLine> system_call;
    };

    const Plan& plan_for(const Event& event) {
        return plans_.get(*event.event_class, [&](auto& event_class) { return Plan(event_class, paint_); });
    }

    void forget_origins() {
        for (Origin& origin : origins_) {
            origin.valid = false;
        }
    }

    void widen(const ShownName& name, const Digits& tid, const Digits& cpu) {
        const auto grow = [&](std::size_t& width, std::size_t needed) {
            if (needed <= width) return;
            width = needed;
            forget_origins();
        };
        grow(columns_.name, std::min(name.width, widest_name_column));
        grow(columns_.tid, tid.text().size());
        if (!cpu.text().empty()) grow(columns_.cpu, cpu.text().size() + 2);
    }

    const ShownName& shown_name(const std::string* name) {
        const auto [found, is_new] = shown_names_.try_emplace(name);
        if (is_new && name) {
            found->second.text = terminal_text(*name);
            found->second.width = shown_width(found->second.text);
        }
        return found->second;
    }

    void widen_titles(std::size_t width) {
        if (width > columns_.title && width <= widest_name_column) columns_.title = width;
    }

    const Snippet& origin_of(const Event& event) {
        const auto hash = static_cast<std::uint32_t>(event.tid) * 17 + static_cast<std::uint32_t>(event.cpu) +
                          reinterpret_cast<std::uintptr_t>(event.thread_name) / 16;
        Origin& origin = origins_[hash % origin_count];
        const bool is_known = origin.valid && origin.tid == event.tid && origin.cpu == event.cpu &&
                              origin.name == event.thread_name;
        return is_known ? origin.text : describe_origin(event, origin);
    }

    [[gnu::noinline]] const Snippet& describe_origin(const Event& event, Origin& origin) {
        constexpr std::string_view colours[] = {"\x1b[32m", "\x1b[33m", "\x1b[34m", "\x1b[35m", "\x1b[36m"};
        const ShownName& name = shown_name(event.thread_name);
        const Digits tid(event.tid);
        const Digits cpu(event.cpu);
        widen(name, tid, cpu);
        char* out = put(scratch_.room(scratch_.begin(), name.text.size()), " ");
        out = put_colour(out, colours[static_cast<std::uint32_t>(event.tid) % std::size(colours)]);
        if (columns_.name != 0)
            out = put_spaces(put(out, name.text), columns_.name - std::min(columns_.name, name.width) + 1);
        if (columns_.tid != 0)
            out = put(put(put_spaces(out, columns_.tid - tid.text().size()), tid.text()), " ");
        out = put_colour(out, Paint::plain);
        if (columns_.cpu != 0) {
            out = put_colour(out, Paint::dim);
            out = event.cpu == no_id
                      ? put_spaces(out, columns_.cpu)
                      : put(put(put(put_spaces(out, columns_.cpu - cpu.text().size() - 2), "["), cpu.text()),
                            "]");
            out = put(put_colour(out, Paint::plain), " ");
        }
        origin.text.assign({scratch_.begin(), put(out, " ")});
        origin.tid = event.tid;
        origin.cpu = event.cpu;
        origin.name = event.thread_name;
        origin.valid = true;
        return origin.text;
    }

    char* put_count(char* out, Time time) const {
        constexpr std::size_t width = 11;
        if (time == timeline::no_time) return put(put_spaces(out, width + name_of(unit_).size()), "-");
        char digits[32];
        const std::string_view count(digits, put_signed(digits, time - start_));
        out = put(put_spaces(out, width - std::min(width, count.size())), count);
        return put(put(out, " "), name_of(unit_));
    }

    char* put_length(char* out, Time length, const Event& event) const {
        const TimeUnit unit = event.source < source_units_.size() ? source_units_[event.source] : unit_;
        if (unit == TimeUnit::nanoseconds) return put_duration(out, length);
        return put(put(put_signed(out, length), " "), length == 1 ? singular_name_of(unit) : name_of(unit));
    }

    char* put_time(char* out, Time time) {
        if (start_ == timeline::no_time) return out;
        if (unit_ != TimeUnit::nanoseconds) [[unlikely]]
            return put_count(out, time);
        if (time == timeline::no_time) return put(out, "             -");
        const bool negative = time < start_;
        const auto difference = static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(start_);
        const std::uint64_t size = negative ? -difference : difference;
        // All but the last eight digits change only ten times a second.
        if (const std::uint64_t tenths = size / ten_to_the_8; tenths != tenths_ || negative != negative_) {
            const std::string seconds = (negative ? "-" : "") + std::to_string(tenths / 10);
            tenths_text_ =
                Snippet(spaces_up_to(4, seconds.size()) + seconds + "." + std::to_string(tenths % 10));
            tenths_ = tenths;
            negative_ = negative;
        }
        return put_eight_digits(tenths_text_.write(buffer_, out), size % ten_to_the_8);
    }

    static char* put_spaces(char* out, std::size_t count) {
        static_assert(widest_name_column < 2 * deepest_indent);
        std::memset(out, ' ', 2 * deepest_indent);
        return out + count;
    }

    char* put_colour(char* out, std::string_view colour) const {
        return paint_.enabled ? put(out, colour) : out;
    }

    char* put_switch(char* out, const Event& event, const LinePlan& plan, Time time_off) {
        out = put_colour(out, plan.colour);
        const auto& record = event.event_class->meaning->as<timeline::meaning::SwitchRecord>();
        if (record.is_out(event)) {
            const bool preempted = record.was_preempted(event) != 0;
            out = put(out, preempted ? "off CPU (preempted)" : "off CPU");
        } else {
            out = time_off != timeline::no_time ? put_duration(put(out, "on CPU after "), time_off)
                                                : put(out, "on CPU");
        }
        return put_fields<Notation::text>(buffer_, put_colour(out, Paint::plain), event, plan.fields);
    }

    char* put_call(char* out, const Event& event, const LinePlan& plan, std::string_view function) {
        const bool begins = event.event_class->role == Role::function_begin;
        out = put_plain_text(buffer_, put(put_colour(out, plan.colour), begins ? "" : "} "), function);
        return put_colour(put(out, begins ? " {" : " "), Paint::plain);
    }

    char* put_event(char* out, const Event& event, const Plan& plan, std::size_t indent, bool has_more) {
        out = plan.title.write(buffer_, out);
        if (!(plan.system_call ? plan.system_call->is_empty() : plan.fields.empty()) || has_more) {
            const std::size_t used = indent + plan.title_width;
            widen_titles(used);
            out = put_spaces(out, 1 + columns_.title - std::min(columns_.title, used));
        }
        if (plan.system_call) {
            const bool is_known = event.source < processors_.size();
            return plan.system_call->write(buffer_, out, event,
                                           is_known ? processors_[event.source] : unknown_processor);
        }
        if (event.event_class->role != Role::mark)
            return put_fields<Notation::text>(buffer_, out, event, plan.fields);
        return put_plain_text(buffer_, put(out, " "), event.fields()[0].as_text());
    }

    char* write_line(char* out, const Event& event, const Place& place) {
        const Plan& plan = plan_for(event);
        const std::size_t indent = 2 * std::min(place.depth, deepest_indent);
        out = origin_of(event).write(buffer_, put_time(buffer_.room(out), event.time));
        Time duration = place.duration;
        if (indent != 0) out = put_spaces(out, indent);
        if (plan.is_switch) {
            out = put_switch(out, event, plan, std::exchange(duration, timeline::no_time));
        } else if (plan.function && event[*plan.function]) {
            out = put_call(out, event, plan, event[*plan.function].as_text());
        } else {
            out = put_event(out, event, plan, indent, duration != timeline::no_time);
        }
        if (duration != timeline::no_time) {
            out = put_colour(put_length(put_colour(put(out, " "), "\x1b[1;33m"), duration, event),
                             Paint::plain);
        }
        return put(out, "\n");
    }

    Time start_;
    TimeUnit unit_;
    std::vector<TimeUnit> source_units_;
    Paint paint_;
    /// By source.
    std::vector<Processor> processors_;
    PlanCache<Plan> plans_;

    std::vector<Origin> origins_{origin_count};
    std::unordered_map<const std::string*, ShownName> shown_names_;
    TextBuffer scratch_;
    std::uint64_t tenths_ = ~std::uint64_t{0};
    bool negative_ = false;
    Snippet tenths_text_;
};

}  // namespace

std::unique_ptr<Writer> text_writer(const TextOptions& options) {
    return std::make_unique<TextWriter>(options);
}

Columns choose_columns(const TextOptions& options, query::Selection& preview) {
    TextWriter writer(options);
    analysis::ChosenEvents chosen(preview, true);
    query::Batch batch;
    for (std::size_t count = 0; count < previewed_events && preview.next(batch);
         count += batch.events.size()) {
        const std::span<const Event* const> events = chosen.choose(batch);
        for (std::size_t index = 0; index < events.size(); ++index) {
            writer.measure(*events[index], chosen.places()[index].depth);
        }
    }
    preview.rewind();
    return writer.columns();
}

}  // namespace braid::output
