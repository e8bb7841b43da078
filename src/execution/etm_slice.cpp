#include "execution/etm_slice.hpp"

#include <algorithm>
#include <utility>

#include "base/interruption.hpp"
#include "base/mapped_file.hpp"
#include "coresight/access.hpp"
#include "coresight/statistics.hpp"

namespace braid::execution {
namespace {

using coresight::Element;
using coresight::ElementKind;
using coresight::Protocol;
using coresight::Reason;
using Kind = Step::Kind;

constexpr std::uint64_t bytes_per_push = 1024;

bool is_run(const Element& element) {
    return element.kind == ElementKind::range || element.kind == coresight::Path::element_kind;
}

}  // namespace

EtmTrace::ElementEngine::ElementEngine(const EtmSink& sink)
    : decoder(connect(sink), [this](std::span<const Element> elements) {
          if (user) user->take(elements);
      }) {}

coresight::Layout EtmTrace::ElementEngine::connect(const EtmSink& sink) {
    memory.set_reader([this](std::uint64_t address, std::span<std::uint8_t> buffer, const coresight::Context&,
                             std::uint8_t id) { return user ? user->read_code(id, address, buffer) : 0; });
    coresight::Layout layout = sink.layout();
    for (coresight::Source& source : layout.sources) {
        if (!source.memory) source.memory = &memory;
    }
    return layout;
}

void EtmTrace::ElementEngine::show(const Viewer& viewer, const Owner& owner, Time moment) {
    // The blocks of threads that have exited would fill memory for nothing.
    constexpr std::ptrdiff_t most_exited = 2;
    const auto [entry, is_new] = seen.try_emplace(viewer, owner);
    const auto has_exited = [&](const auto& each) { return each.second.thread->exit < moment; };
    if (is_new ? std::ranges::count_if(seen, has_exited) <= most_exited : entry->second.space == owner.space)
        return;
    decoder.forget_code();
    std::erase_if(seen, has_exited);
    seen[viewer] = owner;
}

SliceDecoder::SliceDecoder(EtmTrace& trace, const EtmSlice& slice, std::uint64_t start, bool wants_times,
                           Detail detail)
    : trace_(trace),
      code_map_(trace.code_map()),
      slice_(slice),
      clock_(wants_times ? trace.clock_ : EtmTrace::Clock::counted),
      detail_(detail),
      size_(slice.size()),
      position_(start),
      accounted_(start),
      released_(start),
      awaits_loss_(slice.lacks_start && start == 0),
      has_remaps_(code_map_.history().remaps_between(slice.begin, slice.end)),
      moment_(slice.begin) {
    const auto lock = code_map_.lock();
    auto& idle = trace.idle_[slice.sink];
    if (idle.empty())
        idle.push_back(std::make_shared<EtmTrace::ElementEngine>(trace.capture_.sinks[slice.sink]));
    engine_ = std::move(idle.back());
    idle.pop_back();
    engine_->user = this;
    coresight::DecoderAccess::take_paths(engine_->decoder, detail != Detail::runs);
    base_ = engine_->pushed - start;
}

SliceDecoder::~SliceDecoder() {
    engine_->user = nullptr;
    const auto lock = code_map_.lock();
    if (is_ended_) trace_.idle_[slice_.sink].push_back(std::move(engine_));
}

bool SliceDecoder::push_more() {
    if (position_ >= size_) return false;
    const Bytes bytes = slice_.at(position_, bytes_per_push).bytes;
    // Each job has an engine or more.
    const std::size_t most_summaries = (256 << 10) / std::clamp(trace_.jobs().count(), 2U, 16U);
    if (engine_->summaries.size() > most_summaries) {
        pass_on_counts();
        engine_->decoder.forget_code();
        engine_->summaries.clear();
    }
    open_function_ = nullptr;
    engine_->decoder.push(bytes);
    engine_->pushed += bytes.size();
    position_ += bytes.size();
    losses.trace_bytes += bytes.size();
    constexpr std::uint64_t most_kept = 256 << 10;
    constexpr std::uint64_t least_released = 4 << 10;
    while (position_ - released_ >= (position_ == size_ ? least_released : most_kept)) {
        const EtmSlice::Part read = slice_.at(released_, position_ - released_);
        if (read.is_mapped) release_pages(read.bytes);
        released_ += read.bytes.size();
    }
    return true;
}

void SliceDecoder::end() {
    is_ended_ = true;
    open_function_ = nullptr;
    engine_->decoder.reset();
    pass_on_counts();
    account(size_);
}

bool SliceDecoder::advance(Lanes& lanes) {
    lanes_ = &lanes;
    const bool has_more = push_more();
    if (!has_more) end();
    // The decoder lags behind what it is given.
    if (!slice_.time_at || !has_more) stamp_by_offset(position_);
    if (has_more) return true;
    for (auto& [id, source] : sources_) {
        if (source.has_run) add(source, {.kind = slice_.lacks_end ? Kind::lost : Kind::pause});
    }
    return false;
}

coresight::Statistics SliceDecoder::list(const EtmTrace::ElementVisitor& visit) {
    visit_ = &visit;
    const coresight::Statistics before = engine_->decoder.statistics();
    while (push_more()) {
        throw_if_interrupted();
    }
    end();
    return engine_->decoder.statistics() - before;
}

std::size_t SliceDecoder::read_code(std::uint8_t id, std::uint64_t address, std::span<std::uint8_t> buffer) {
    const Source& source = source_of(id);
    const bool is_guest =
        has_threads_in_vmid(source.unit->source.config) && source.context.exception_level == 1;
    const Bytes code = is_guest ? Bytes() : source.owner.space->code_at(address);
    const std::size_t size = std::min(code.size(), buffer.size());
    std::copy_n(code.begin(), size, buffer.begin());
    return size;
}

/// Charges the bytes up to `offset` to the file that the last source was missing.
void SliceDecoder::account(std::uint64_t offset) {
    if (offset <= accounted_) return;
    if (last_source_ && last_source_->missing)
        losses.files[last_source_->missing].bytes += offset - accounted_;
    accounted_ = offset;
}

void SliceDecoder::take(std::span<const Element> elements) {
    const Element* const end = elements.data() + elements.size();
    for (const Element* element = elements.data(); element != end; ++element) {
        // The reset that ends every slice says nothing of the trace.
        if (is_ended_ && element->kind == ElementKind::no_sync && element->reason == Reason::reset) continue;
        const std::uint64_t offset = element->offset - base_;
        Source& source = source_of(element->source);
        if (visit_ && element->kind == ElementKind::no_sync && element->reason == Reason::start) {
            list_start(*element, source);
            continue;
        }
        account(offset);
        if (std::exchange(last_source_, &source) != &source || !is_run(*element)) open_function_ = nullptr;
        if (element->kind == ElementKind::context) source.context = element->context();
        if (element->kind == ElementKind::missing_memory) {
            source.missing = source.owner.space->region_at(element->start).module;
            losses.files[source.missing].was_missed = true;
        } else if (is_run(*element) || element->kind == ElementKind::no_sync) {
            source.missing = nullptr;
        }
        if (!is_run(*element) || slice_.time_at) stamp_by_offset(offset);
        if (!visit_) translate(*element, source);
        source.has_context |= element->kind == ElementKind::context;
        if (element->kind == ElementKind::context ||
            (element->kind == ElementKind::trace_on && source.has_context))
            choose_owner(source, offset);
        if (visit_) {
            element = list_next(element, end, source);
        } else if (is_run(*element)) {
            element = take_runs(element, slice_.time_at ? element + 1 : end, source);
        }
    }
}

inline void SliceDecoder::note_contradiction(const Element& range, const Source& source) {
    if (is_contradiction(range)) [[unlikely]]
        ++losses.files[source.owner.space->region_at(range.start).module].contradictions;
}

/// Only an engine that has not met the source says that it starts, and one that has reports a barrier before
/// its first bytes instead. What is counted must not depend on which engine a slice gets.
void SliceDecoder::list_start(Element start, const Source& source) {
    std::optional<bool> follows_barrier;
    coresight::FrameUnpacker unpacker(
        trace_.capture_.sinks[slice_.sink].framing, [&](std::span<const coresight::Run> runs) {
            const auto first = std::ranges::find(runs, source.id, &coresight::Run::source);
            if (!follows_barrier && first != runs.end()) follows_barrier = first->after_barrier;
        });
    const bool has_frames = trace_.capture_.sinks[slice_.sink].framing != coresight::Framing::none;
    for (std::uint64_t next = 0; has_frames && !follows_barrier && next < size_;) {
        const Bytes bytes = slice_.at(next, bytes_per_push).bytes;
        unpacker.push(bytes);
        next += bytes.size();
    }
    unpacker.finish();
    if (follows_barrier.value_or(false)) {
        start.reason = Reason::reset;
        return take({&start, 1});
    }
    start.offset = slice_.file_offset_of(start.offset - base_);
    (*visit_)({&start, 1}, source.owner);
}

/// Lists an element, with the source's ranges that follow it if it is one too, and returns the last.
const Element* SliceDecoder::list_next(const Element* first, const Element* end, const Source& source) {
    const Element* last = first;
    for (; last->kind == ElementKind::range; ++last) {
        note_contradiction(*last, source);
        if (last + 1 == end || last[1].kind != ElementKind::range || last[1].source != last->source) break;
    }
    account(last->offset - base_);
    listed_.assign(first, last + 1);
    for (Element& element : listed_) {
        element.offset = slice_.file_offset_of(element.offset - base_);
    }
    (*visit_)(listed_, source.owner);
    return last;
}

[[gnu::always_inline]] inline void SliceDecoder::take_path(coresight::Path& path, Source& source) {
    auto* summary = static_cast<PathSummary*>(path.summary);
    if (!summary || summary->space != source.owner.space || summary->detail != detail_) [[unlikely]]
        path.summary = summary = &engine_->summaries.emplace_back(path, *source.owner.space, detail_);
    for (unsigned index = 0; summary->has_contradictions && index < path.length; ++index) {
        note_contradiction(path.range(index), source);
    }
    Lane& lane = *source.lane;
    std::span<const Step> steps = summary->steps;
    if (summary->is_counted) {
        if (summary->times++ == 0) counted_.push_back(summary);
        lane.add(steps.front());
        lane.add(steps.back());
        lane.last().kind = Kind::counted;
        return;
    }
    if (open_function_ && open_function_ == summary->first_function) {
        join(lane.last(), steps.front());
        steps = steps.subspan(1);
    }
    for (const Step& step : steps) {
        lane.add(step);
    }
    open_function_ = summary->last_function;
}

/// Takes the source's ranges and paths that follow each other, and returns the last.
const Element* SliceDecoder::take_runs(const Element* element, const Element* end, Source& source) {
    for (;; ++element) {
        if (element->kind == ElementKind::range) {
            note_contradiction(*element, source);
            fill_run(source.lane->add_run(), *element);
            open_function_ = nullptr;
        } else {
            take_path(coresight::Path::of(*element), source);
        }
        if (element + 1 == end || !is_run(element[1]) || element[1].source != element->source) return element;
    }
}

void SliceDecoder::pass_on_counts() {
    for (PathSummary* summary : counted_) {
        lanes_->count(*summary->space, summary->steps, std::exchange(summary->times, 0));
    }
    counted_.clear();
}

Lane& SliceDecoder::lane_of(Source& source) {
    // Without timestamps, the order of the capture is all that is known, so the sources share a lane.
    if (!source.lane) source.lane = &lanes_->lane(clock_ == EtmTrace::Clock::timestamps ? source.id : 0);
    return *source.lane;
}

void SliceDecoder::add(Source& source, const Step& step) {
    lane_of(source).enter(source.owner);
    source.lane->add(step);
}

void SliceDecoder::stamp(Source& source, std::uint64_t timestamp) {
    if (clock_ == EtmTrace::Clock::timestamps && timestamp != 0)
        lane_of(source).stamp(trace_.time_of(timestamp));
}

void SliceDecoder::stamp_by_offset(std::uint64_t offset) {
    if (clock_ != EtmTrace::Clock::spread) return;
    if (slice_.time_at) {
        open_function_ = nullptr;
        return lanes_->lane(0).stamp(slice_.time_at(offset));
    }
    const __int128_t length = __int128_t{slice_.end} - slice_.begin;
    lanes_->lane(0).stamp(slice_.begin + static_cast<Time>(length * std::min(offset, size_) / size_));
}

void SliceDecoder::translate(const Element& element, Source& source) {
    const auto interrupt = [&](Kind kind) {
        if (source.has_run) add(source, {.kind = kind});
    };
    const auto message = [&](Kind kind, std::uint32_t channel) {
        if (element.has(Element::after_overflow)) add(source, {.kind = Kind::lost});
        if (element.has(Element::has_timestamp)) stamp(source, element.timestamp());
        add(source, {.start = element.payload(),
                     .end = element.master(),
                     .count = channel,
                     .kind = kind,
                     .size = element.size});
    };
    const bool is_itm = source.unit->source.config.protocol == Protocol::itm;
    switch (is_run(element) ? ElementKind::range : element.kind) {
        case ElementKind::range:
        case ElementKind::missing_memory:
            if (!std::exchange(source.has_run, true) && awaits_loss_) add(source, {.kind = Kind::lost});
            // `take` adds the runs.
            if (is_run(element)) return lane_of(source).enter(source.owner);
            return add(source, {.start = element.start, .kind = Kind::unreadable});
        case ElementKind::exception:
            if (!source.has_run) return;
            return add(source, {.start = element.has(Element::has_address) ? element.end : element.start,
                                .count = element.number(),
                                .kind = Kind::exception});
        case ElementKind::exception_return:
            return interrupt(Kind::exception_return);
        case ElementKind::trace_on:
            return interrupt(element.reason == Reason::overflow ? Kind::lost : Kind::pause);
        case ElementKind::unknown_path:
        case ElementKind::unknown_address:
            return interrupt(Kind::pause);
        case ElementKind::no_sync:
            if (element.reason >= Reason::bad_packet) {
                losses.damage.emplace_back(
                    slice_.file_offset_of(element.offset - base_),
                    std::string(describe(element.reason)) + "; skipped to the next synchronisation point");
            }
            if (element.reason != Reason::start)
                interrupt(element.reason == Reason::discard ? Kind::pause : Kind::lost);
            return;
        case ElementKind::problem:
            if (element.reason != Reason::stale_return_stack) interrupt(Kind::lost);
            return;
        case ElementKind::timestamp:
        case ElementKind::local_timestamp:
            // ITM's global timestamps are on another counter than its local ones.
            if (is_itm == (element.kind == ElementKind::local_timestamp)) stamp(source, element.timestamp());
            return;
        case ElementKind::message:
            return message(is_itm ? Kind::itm_message : Kind::stm_message, element.channel());
        case ElementKind::hardware_message:
            return message(Kind::hardware_message, element.number());
        case ElementKind::instrumentation:
            return add(source, {.start = element.payload(), .kind = Kind::instrumentation, .size = 64});
        default:
            return;
    }
}

SliceDecoder::Source& SliceDecoder::source_of(std::uint8_t id) {
    Source& source = sources_[id];
    if (source.unit) return source;
    for (const EtmUnit& unit : trace_.capture_.sinks[slice_.sink].units) {
        if (unit.source.id == id || (!unit.source.id && !source.unit)) source.unit = &unit;
    }
    source.id = id;
    choose_owner(source, position_);
    return source;
}

}  // namespace braid::execution
