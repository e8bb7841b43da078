#include "formats/ctf/bundler.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "formats/ctf/bundle_builder.hpp"

namespace braid::ctf {
namespace {

using timeline::Demand;
using timeline::EarlyTest;
using timeline::Event;
using timeline::Frame;
using timeline::SpanKind;
using timeline::Time;
using Rule = BundleRules::Rule;
using Use = BundleRules::Use;
using Row = timeline::Bundle::Row;
using Open = BundleBuilder::Open;

constexpr std::uint32_t header_size = BundleRules::header_size;
const ExpectedNames::Functions no_functions;

/// As PlainFields, from wherever they lie, as after a string.
struct AnyFields {
    const Event& event;
    const timeline::Meaning& said = *event.event_class->meaning;

    std::uint64_t address() const {
        using namespace timeline::meaning;
        return (said.is<FunctionEnd>() ? said.as<FunctionEnd>().address
                                       : said.as<FunctionBegin>().address)(event);
    }

    std::uint32_t mark() const {
        using namespace timeline::meaning;
        const auto& field =
            said.is<FunctionEnd>() ? said.as<FunctionEnd>().frame : said.as<ScopeEnd>().instance;
        return static_cast<std::uint32_t>(field(event));
    }

    Frame scope_frame() const { return said.as<timeline::meaning::ScopeBegin>().frame_of(event); }
    Frame function_frame() const { return said.as<timeline::meaning::FunctionBegin>().frame_of(event); }
};

/// Goes through the events, and keeps the stack. Times are in ticks: the lower half of the clock.
class Bundler {
public:
    Bundler(const TraceLayout& trace, const BundleRules& rules, BundleBuilder& builder, const Slice& slice,
            const ExpectedNames& names)
        : slice_(slice),
          names_(names),
          needs_names_(rules.foresight() != nullptr),
          rules_(rules.of(*slice.layout)),
          apart_(rules.demand().apart),
          builder_(builder),
          last_tick_(std::max<std::uint32_t>(static_cast<std::uint32_t>(slice.clock), 1)),
          event_{.pid = slice.pid, .tid = slice.tid},
          registers_(trace.register_count) {}

    template <Demand::Rows wanted>
    void run(std::uint32_t most_bytes);

    bool is_in_vain() const { return is_in_vain_; }
    std::vector<std::uint64_t> unknown_functions() const { return {unknown_.begin(), unknown_.end()}; }

    Slice rest() const {
        Slice rest = slice_;
        rest.begin = offset_;
        if (offset_ != slice_.begin) rest.clock = clock_at(last_tick_);
        return rest;
    }

private:
    /// What changes with each event, so that the loop can hold it in registers.
    struct Tops {
        Open* open;
        Row* row;
    };

    std::uint64_t clock_at(std::uint32_t tick) const {
        return (slice_.clock & ~std::uint64_t{UINT32_MAX}) | tick;
    }

    template <Demand::Rows wanted>
    [[gnu::noinline]] void run_plain(std::uint32_t stop);
    template <Demand::Rows wanted>
    bool see_any();
    template <Demand::Rows wanted>
    [[gnu::always_inline]] inline bool pair(Tops& tops, const Rule& rule, const auto& fields,
                                            BundleBuilder::Place place, std::uint32_t time, bool is_chosen);
    EarlyTest::Verdict test_with_names(const Rule& rule);
    bool fits_after_all(const Open* top, std::uint32_t mark);
    const std::uint8_t* read_payload(const EventLayout& layout);
    void end_stretch();
    void cut(std::uint32_t tick, std::uint32_t least_step);

    const Slice slice_;
    const ExpectedNames& names_;
    bool needs_names_;
    std::unordered_set<std::uint64_t> unknown_;
    const BundleRules::Table& rules_;
    std::span<const timeline::Interval> apart_;
    BundleBuilder& builder_;

    std::uint32_t offset_ = slice_.begin;
    /// After the first event of the stretch.
    std::uint32_t stretch_start_ = offset_;
    std::uint32_t last_tick_;

    /// An event begins a new stretch if it has this many ticks since `first_tick_`, or follows the one before
    /// by less than `least_step_`.
    std::uint32_t longest_ = 0;
    std::uint32_t least_step_ = 0;
    std::uint32_t first_tick_ = 0;
    CycleConverter::Since since_;

    bool is_in_vain_ = false;

    Event event_;
    std::vector<std::uint64_t> registers_;
    timeline::Arena arena_;
};

EarlyTest::Verdict Bundler::test_with_names(const Rule& rule) {
    if (!names_.thread) return (*rule.test)(event_);
    Event event = event_;
    event.thread_name = names_.thread;
    if (const timeline::EventClass* named = rule.event_class->unnamed.named_class) {
        const std::uint64_t address = rule.is_plain ? rule.address(event.record) : AnyFields{event}.address();
        const ExpectedNames::Functions& functions = names_.functions ? *names_.functions : no_functions;
        const auto function = functions.find(address);
        if (function == functions.end()) {
            unknown_.insert(address);
            return EarlyTest::Verdict::later;
        }
        event.event_class = named;
        event.stored = function->second;
    }
    return (*rule.test_with_names)(event);
}

/// A function's distance is the same at each call. The first is checked against the function around it, and
/// where that is not at hand, the end comes singly.
[[gnu::noinline]] bool Bundler::fits_after_all(const Open* top, std::uint32_t mark) {
    const std::span<const Open> stack = builder_.open_up_to(top);
    const timeline::Fit fit = find_on_stack(stack, top->kind, top->id, mark);
    if (fit.depth != stack.size() || fit.distance >= timeline::usual_distance) return false;
    builder_.distance(top->row->key) = fit.distance;
    return fit.distance == 0 || top[-1].kind == top->kind;
}

/// Returns false, and changes nothing, if the event must come singly.
template <Demand::Rows wanted>
bool Bundler::pair(Tops& tops, const Rule& rule, const auto& fields, BundleBuilder::Place place,
                   std::uint32_t time, bool is_chosen) {
    const auto add_row = [&](std::uint16_t key) __attribute__((always_inline)) {
        Row* const row = tops.row++;
        *row = {time, 0, 0, place.begin + header_size, key, tops.open->depth};
        return row;
    };
    const auto begin = [&](SpanKind kind, std::uint64_t id,
                           const Frame& frame) __attribute__((always_inline)) {
        const Open& top = *tops.open;
        if (top.depth == BundleBuilder::deepest) [[unlikely]] {
            return false;
        }
        // The analysis looks at the frame of an outermost span.
        if (top.depth != 0 && frame.address != 0 &&
            (top.kind != kind || top.frame.address <= frame.address)) {
            const auto [depth, is_settled] = enclosure_by_frames(builder_.open_up_to(&top), kind, id, frame);
            if (depth != top.depth || !is_settled) return false;
        }
        const std::uint16_t key = kind == SpanKind::scope ? builder_.class_key(rule, place, is_chosen)
                                                          : builder_.function_key(rule, place, id, is_chosen);
        if (key == BundleBuilder::no_key) [[unlikely]] {
            return false;
        }
        if (!std::is_same_v<decltype(fields), const PlainFields&>) builder_.note_frame(tops.row, frame);
        Row* const row = add_row(key);
        Open& open = *++tops.open;
        open.frame = frame;
        open.id = id;
        open.row = row;
        open.end = place.end;
        open.kind = kind;
        return true;
    };
    const auto end = [&](SpanKind kind, std::uint64_t id) __attribute__((always_inline)) {
        const Open& top = *tops.open;
        if (top.kind != kind || top.id != id) [[unlikely]] {
            return false;
        }
        if (const std::uint32_t mark = fields.mark();
            rule.has_mark &&
            timeline::distance_to(top, mark) !=
                (kind == SpanKind::scope ? 0 : builder_.distance(top.row->key)) &&
            !fits_after_all(&top, mark)) [[unlikely]] {
            return false;
        }
        std::uint16_t key = 0;
        if (wanted == Demand::lines) {
            key = kind == SpanKind::scope ? builder_.class_key(rule, place, true)
                                          : builder_.function_key(rule, place, id, true);
            if (key == BundleBuilder::no_key) return false;
        }
        --tops.open;
        if (wanted == Demand::listing) {
            // What lies inside it can no longer matter.
            tops.row = top.row + 1;
            return true;
        }
        tops.open->row->children += top.row->duration = time - top.row->begin;
        if (wanted == Demand::lines) add_row(key)->duration = top.row->duration;

        return true;
    };
    if (rule.use == Use::scope_begin) return begin(SpanKind::scope, rule.name, fields.scope_frame());
    if (rule.use == Use::scope_end) return end(SpanKind::scope, rule.name);
    if (rule.use == Use::function_begin)
        return begin(SpanKind::function, fields.address(), fields.function_frame());
    if (rule.use == Use::function_end) return end(SpanKind::function, fields.address());
    if (rule.use != Use::instant) return false;
    if (wanted < Demand::items || !is_chosen) return true;
    const std::uint16_t key = builder_.class_key(rule, place, true);
    if (key != BundleBuilder::no_key) add_row(key);
    return key != BundleBuilder::no_key;
}

/// The common case. It stops before any event that needs more.
template <Demand::Rows wanted>
void Bundler::run_plain(std::uint32_t stop) {
    const std::uint8_t* const data = slice_.data;
    const BundleRules::Table::Entry* const entries = rules_.by_id.data();
    const std::size_t id_mask = rules_.by_id.size() - 1;
    std::uint32_t* const counts = builder_.counts();
    Tops tops{builder_.top, builder_.next_row};
    std::uint32_t offset = offset_;
    std::uint32_t last = last_tick_ - first_tick_;
    for (;;) {
        const std::uint8_t* const place = data + offset;
        const std::uint16_t id = load<std::uint16_t>(place);
        const std::uint32_t ticks = load<std::uint32_t>(place + 2) - first_tick_;
        if (ticks >= longest_ || ticks < last) break;
        if (wanted == Demand::items && ticks - last < least_step_) break;
        const BundleRules::Table::Entry& entry = entries[id & id_mask];
        const std::uint64_t next = std::uint64_t{offset} + entry.size;
        if (entry.id != id || next > stop) break;
        const Rule& rule = *entry.rule;
        // The processor does not fetch ahead across pages by itself.
        __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(place) + 1024));

        bool is_chosen = rule.is_chosen;
        if (rule.test) {
            event_.record = place + header_size;
            if (!rule.test->reads_only_record()) {
                event_.time = since_.start + since_(ticks);
                event_.event_class = rule.event_class;
            }
            const EarlyTest::Verdict verdict =
                rule.test_with_names ? test_with_names(rule) : (*rule.test)(event_);
            if (verdict == EarlyTest::Verdict::later) break;
            is_chosen = verdict == EarlyTest::Verdict::yes;
        }
        if ((wanted == Demand::listing && is_chosen) ||
            !pair<wanted>(tops, rule, PlainFields{rule, place + header_size},
                          {offset, static_cast<std::uint32_t>(next)},
                          wanted == Demand::listing ? ticks : since_(ticks), is_chosen))
            break;
        ++counts[rule.number];
        offset = static_cast<std::uint32_t>(next);
        last = ticks;
    }
    builder_.top = tops.open;
    builder_.next_row = tops.row;
    offset_ = offset;
    last_tick_ = first_tick_ + last;
}

/// Returns the end of the event, or null if its stream must read it.
const std::uint8_t* Bundler::read_payload(const EventLayout& layout) {
    // Beyond this, the trace's budget must count the values.
    constexpr std::size_t most_memory = 2048;
    if (!layout.context.empty() || layout.payload_alignment > 8) return nullptr;
    arena_.clear();
    timeline::Value* values = arena_.values(layout.value_count);
    Cursor cursor{.data = slice_.data,
                  .position = static_cast<std::uint64_t>(event_.record - slice_.data) * 8,
                  .end = std::uint64_t{slice_.end} * 8,
                  .registers = registers_.data(),
                  .arena = &arena_,
                  .memory_limit = most_memory};
    if (!decode(layout.payload, cursor, values) || cursor.position % 8 != 0 ||
        arena_.bytes_used() > most_memory)
        return nullptr;
    if (layout.format || layout.lacks_count) values[layout.value_count - 1] = {};
    event_.stored = values;
    return slice_.data + cursor.position / 8;
}

void Bundler::end_stretch() {
    // Within an interval that is apart, each event is a stretch.
    if (offset_ != stretch_start_) builder_.end_stretch(since_.start + since_(last_tick_ - first_tick_));
}

void Bundler::cut(std::uint32_t tick, std::uint32_t least_step) {
    end_stretch();
    first_tick_ = tick;
    least_step_ = least_step;
    since_ = slice_.layout->to_time.since(clock_at(tick));
    builder_.begin_stretch(since_);
    if (!apart_.empty() && apart_.front().second < since_.start)
        apart_ = {std::ranges::lower_bound(apart_, since_.start, {}, &timeline::Interval::second),
                  apart_.end()};
    longest_ = static_cast<std::uint32_t>(std::min<std::uint64_t>(
        {since_.cycles_until(apart_.empty() ? timeline::end_of_time : apart_.front().first),
         slice_.latest_clock - clock_at(tick) + 1, UINT32_MAX - tick}));
}

/// Returns false if the stream must read the event. That passes over others, and so can tell its time only if
/// the upper half of the clock stays as it is.
template <Demand::Rows wanted>
bool Bundler::see_any() {
    const std::uint16_t id = load<std::uint16_t>(slice_.data + offset_);
    const std::uint32_t tick = load<std::uint32_t>(slice_.data + offset_ + 2);
    if (!rules_.find(id) || tick < last_tick_ || clock_at(tick) > slice_.latest_clock) return false;
    const Rule& rule = *rules_.find(id);
    event_.event_class = rule.event_class;
    event_.record = slice_.data + offset_ + header_size;
    const std::uint8_t* const next = read_payload(*rule.layout);
    if (!next) return false;
    const BundleBuilder::Place place{offset_, static_cast<std::uint32_t>(next - slice_.data)};
    const std::uint32_t ticks = tick - first_tick_;
    if (ticks >= longest_ || tick - last_tick_ < least_step_ || rule.use == Use::cut || builder_.is_full()) {
        cut(tick, wanted == Demand::items ? slice_.layout->to_time.cycles_per_step() : 0);
        // So it shows its thread running.
        builder_.add_in_place(place);
        if (needs_names_) builder_.add_check_of_names();
        stretch_start_ = place.end;

    } else {
        event_.time = since_.start + since_(ticks);
        const EarlyTest::Verdict verdict = rule.test_with_names ? test_with_names(rule)
                                           : rule.test          ? (*rule.test)(event_)
                                                       : static_cast<EarlyTest::Verdict>(rule.is_chosen);
        const bool is_in_place = wanted == Demand::listing ? verdict != EarlyTest::Verdict::no
                                                           : verdict == EarlyTest::Verdict::later;
        Tops tops{builder_.top, builder_.next_row};
        if (!is_in_place && (rule.use == Use::mark || rule.use == Use::single)) {
            builder_.add_single(place, rule.use == Use::mark);
        } else if (!is_in_place && pair<wanted>(tops, rule, AnyFields{event_}, place,
                                                wanted == Demand::listing ? ticks : since_(ticks),
                                                verdict == EarlyTest::Verdict::yes)) {
            builder_.top = tops.open;
            builder_.next_row = tops.row;
            ++builder_.counts()[rule.number];
        } else {
            builder_.add_in_place(place);
        }
    }
    offset_ = place.end;
    last_tick_ = tick;
    return true;
}

template <Demand::Rows wanted>
void Bundler::run(std::uint32_t most_bytes) {
    // Words are read beyond the ends of their fields.
    constexpr std::uint32_t reach = 8;
    const std::uint32_t stop =
        std::min(slice_.end - reach, slice_.begin + std::min(most_bytes, slice_.end - slice_.begin));
    while (offset_ < stop && see_any<wanted>() && offset_ < stop) {
        run_plain<wanted>(stop);
        // What comes singly is read twice.
        constexpr std::uint32_t trial_size = 512;
        if (unknown_.empty() && builder_.single_bytes() > trial_size + (offset_ - slice_.begin) / 2) {
            is_in_vain_ = true;
            break;
        }
    }
    end_stretch();
}

}  // namespace

Bundled::Rows Bundled::take_rows() {
    for (timeline::Bundle& bundle : bundles) {
        bundle.rows = {};
    }
    return std::exchange(rows, {});
}

std::size_t Bundled::size() const {
    // A deque takes this much from the start.
    constexpr std::size_t overhead = 1024;
    std::size_t size = overhead + parts.capacity() * sizeof(Part) + bundles.size() * sizeof(timeline::Bundle);
    for (const Stretch& stretch : stretches) {
        size += sizeof stretch + stretch.key_events.size() * sizeof(Event);
    }
    return size;
}

void bundle(const TraceLayout& trace, const BundleRules& rules, std::uint32_t most_bytes,
            const std::shared_ptr<Bundled>& result) {
    thread_local const auto builder = std::make_unique<BundleBuilder>();
    const Slice slice = result->rest;
    builder->start(rules.of(*slice.layout), rules.demand().rows == Demand::listing, result,
                   std::min(most_bytes, slice.end - slice.begin) / header_size + 1);
    Bundler bundler(trace, rules, *builder, slice, result->names);
    switch (rules.demand().rows) {
        case Demand::listing:
            bundler.run<Demand::listing>(most_bytes);
            break;
        case Demand::sums:
            bundler.run<Demand::sums>(most_bytes);
            break;
        case Demand::items:
            bundler.run<Demand::items>(most_bytes);
            break;
        case Demand::fields:
            bundler.run<Demand::fields>(most_bytes);
            break;
        case Demand::lines:
            bundler.run<Demand::lines>(most_bytes);
    }
    result->rest = bundler.rest();
    result->unknown_functions = bundler.unknown_functions();

    result->is_in_vain = bundler.is_in_vain() || result->parts.empty();
    result->times = {slice.layout->to_time(slice.clock), slice.layout->to_time(result->rest.clock)};
}

}  // namespace braid::ctf
