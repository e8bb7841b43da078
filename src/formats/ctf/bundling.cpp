#include "formats/ctf/bundling.hpp"

#include <algorithm>
#include <utility>

#include "base/mapped_file.hpp"

namespace braid::ctf {
namespace {

/// Rows take about three times the bytes of their events.
constexpr std::size_t most_bytes_ahead = 16 << 20;
constexpr std::size_t most_bytes_noted = 32 << 20;
constexpr std::size_t longest_slice = 256 << 10;
/// Less would not repay the hand-over to another thread.
constexpr std::size_t bytes_per_task = 128 << 10;

}  // namespace

Bundling::Bundling(const TraceLayout& layout, const NamedBytes& file, std::size_t stream_count, Jobs& jobs)
    : layout_(layout),
      file_(file),
      jobs_(jobs),
      longest_slice_(std::clamp<std::size_t>(most_bytes_ahead / stream_count, 4096, longest_slice)),
      most_tasks_(jobs.count() == 1 ? 0
                                    : std::min<std::size_t>(2 * jobs.count(),
                                                            most_bytes_ahead / longest_slice / stream_count)),
      packets_(layout),
      room_for_notes_(most_bytes_noted / stream_count) {}

void Bundling::follow(std::shared_ptr<const BundleRules> rules) {
    tasks_.clear();
    if (rules_) retire();
    ahead_ = released_ = 0;
    rules_ = std::move(rules);
}

std::optional<Slice> Bundling::events_of(const Packet& packet, const std::uint64_t* registers) const {
    const auto tid = static_cast<std::int32_t>(registers[registers::tid]);
    const auto pid = static_cast<std::int32_t>(registers[registers::pid]);
    if (tid <= 0 || pid <= 0 || packet.is_cut || packet.events_start % 8 != 0 ||
        packet.events_end / 8 > UINT32_MAX || packet.events_start + 8 * shortest_slice > packet.events_end ||
        rules_->of(*packet.layout).rules.empty())
        return std::nullopt;
    return Slice{file_.bytes.data() + packet.offset,
                 static_cast<std::uint32_t>(packet.events_start / 8),
                 static_cast<std::uint32_t>(packet.events_end / 8),
                 packet.layout,
                 registers[registers::clock],
                 registers[registers::end_time],
                 pid,
                 tid,
                 short_namespace(registers[registers::pid_namespace])};
}

const Bundled* Bundling::find_noted(const Slice& events) const {
    const std::vector<timeline::Interval>& sought = rules_->demand().sought;
    const auto found = sought.empty() ? noted_.end() : noted_.find(events.data + events.begin);
    if (found == noted_.end()) return nullptr;
    const timeline::Interval times = found->second->times;
    const auto touches = [&](const auto& each) {
        return each.first <= times.second && times.first <= each.second;
    };
    return std::ranges::any_of(sought, touches) ? nullptr : found->second.get();
}

timeline::Event Bundling::origin_of(const Slice& events) const {
    return {.pid = events.pid,
            .tid = events.tid,
            .source = rules_->demand().source,
            .pid_namespace = events.pid_namespace};
}

bool Bundling::confirm_names(const Bundled& slice) {
    const timeline::Event origin = origin_of(slice.rest);
    const bool is_right = rules_->foresight()->confirm(slice.names, origin);
    if (!std::exchange(has_learnt_, true)) rules_->foresight()->learn(slice.unknown_functions, origin);
    return is_right;
}

bool Bundling::has_new_thread_name(const Bundled& slice) const {
    return !slice.names.thread && rules_->foresight()->expect(origin_of(slice.rest)).thread;
}

std::shared_ptr<Bundled> Bundling::prepare(const Slice& events) {
    std::erase_if(retired_, [&](const std::shared_ptr<Bundled>& retired) {
        if (retired.use_count() == 1) spare_rows_.push_back(retired->take_rows());
        return retired.use_count() == 1;
    });
    auto slice = std::make_shared<Bundled>();
    slice->rest = events;
    if (const Foresight* foresight = rules_->foresight()) slice->names = foresight->expect(origin_of(events));
    if (!spare_rows_.empty()) {
        slice->rows = std::move(spare_rows_.back());
        spare_rows_.pop_back();
    }
    return slice;
}

Bytes Bundling::take_read_bytes() {
    // An export may still be formatting the latest.
    constexpr std::size_t recent = 2 << 20;
    const auto read = static_cast<std::size_t>(current_start_ - file_.bytes.data());
    if (!file_.is_mapped || read < released_ + 2 * recent) return {};
    const std::size_t first = std::exchange(released_, read - recent);
    return file_.bytes.subspan(first, released_ - first);
}

void Bundling::look_ahead() {
    while (tasks_.size() < most_tasks_ && ahead_ < file_.bytes.size()) {
        std::vector<std::shared_ptr<Bundled>> slices;
        for (std::size_t size = 0; size < bytes_per_task && ahead_ < file_.bytes.size();) {
            const std::optional<Packet> packet = packets_.find(file_, ahead_, nullptr);
            const bool is_wanted =
                packet && packet->layout->to_time(packets_.registers()[registers::clock]) <=
                              rules_->demand().range.second;
            ahead_ = is_wanted ? packet->next_offset : file_.bytes.size();
            const auto events = is_wanted ? events_of(*packet, packets_.registers()) : std::nullopt;
            if (!events || find_noted(*events)) continue;
            slices.push_back(prepare(*events));
            size += std::max<std::size_t>(events->end - events->begin, 4096);
        }
        if (slices.empty()) return;
        Task& task = tasks_.emplace_back(jobs_);
        for (const std::shared_ptr<Bundled>& slice : slices) {
            task.starts.push_back(slice->rest.data + slice->rest.begin);
        }
        task.slices = std::move(slices);
        task.job.start([this, &task, read = take_read_bytes()] {
            // Otherwise one thread unmaps them all at the end.
            if (!read.empty()) release_pages(read);
            for (const std::shared_ptr<Bundled>& slice : task.slices) {
                ctf::bundle(layout_, *rules_, longest_slice_, slice);
            }
        });
    }
}

void Bundling::retire() {
    if (!current_) return;
    if (!rules_->demand().is_read_again || room_for_notes_ == 0)
        return retired_.push_back(std::move(current_));
    spare_rows_.push_back(current_->take_rows());
    room_for_notes_ -= std::min(room_for_notes_, current_->size());
    noted_[current_start_] = std::move(current_);
}

const Bundled& Bundling::bundle(const Slice& events, std::uint64_t next_packet) {
    retire();
    has_learnt_ = false;
    if (const Bundled* noted = find_noted(events)) return *noted;
    current_start_ = events.data + events.begin;
    ahead_ = std::max(ahead_, next_packet);
    while (!tasks_.empty() && tasks_.front().starts.back() < current_start_) {
        tasks_.pop_front();
    }
    look_ahead();
    if (Task* task = tasks_.empty() ? nullptr : &tasks_.front()) {
        if (const auto start = std::ranges::lower_bound(task->starts, current_start_);
            *start == current_start_) {
            task->job.finish();
            current_ = std::move(task->slices[start - task->starts.begin()]);
            // What comes singly must not depend on how far ahead it was bundled.
            const Foresight* foresight = rules_->foresight();
            if (!foresight || current_->names == foresight->expect(origin_of(events))) return *current_;
        }
    }
    current_ = prepare(events);
    ctf::bundle(layout_, *rules_, longest_slice_, current_);
    return *current_;
}

}  // namespace braid::ctf
