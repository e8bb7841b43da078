#include "execution/profile.hpp"

#include <algorithm>
#include <utility>

#include "base/sort_stably.hpp"

namespace braid::execution {
namespace {

/// Where a thread is, as far as counting goes.
struct Position {
    const Space* space = nullptr;
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::uint64_t bias = 0;
    Profile::File* file = nullptr;
    std::uint64_t branch = RunCounts::none;  ///< In `file`, and waiting for its target
};

}  // namespace

void RunCounts::make_room() {
    if (++size_ * 4 < entries_.size()) return;
    --shift_;
    for (const Entry& old : std::exchange(entries_, std::vector<Entry>(entries_.size() * 2))) {
        if (old.count != 0) find(old.source, old.first, old.last) = old;
    }
}

PairCounts RunCounts::ranges() const {
    PairCounts sums;
    for (const Entry& entry : entries_) {
        if (entry.count != 0 && entry.last != none) sums[{entry.first, entry.last}] += entry.count;
    }
    return sums;
}

PairCounts RunCounts::branches() const {
    PairCounts sums;
    for (const Entry& entry : entries_) {
        if (entry.count != 0 && entry.source != none) sums[{entry.source, entry.first}] += entry.count;
    }
    return sums;
}

Profile::File* Profile::file_of(Module& module) {
    const auto [entry, is_new] = by_module_.try_emplace(&module);
    if (is_new && module.file()) {
        entry->second =
            &files_.try_emplace({std::string(module.path()), module.file()->build_id()}, File{&module})
                 .first->second;
    }
    return entry->second;
}

void Profile::add(Trace& trace, Window window) {
    trace.code_map().forget_losses();
    std::vector<Position> positions;
    Reader reader(trace, Order::any, window);
    for (Stretch stretch; !(stretch = reader.next()).steps.empty();) {
        const std::size_t thread = stretch.owner.thread->index;
        if (thread >= positions.size()) positions.resize(thread + 1);
        Position at = positions[thread];
        if (std::exchange(at.space, stretch.owner.space) != stretch.owner.space) at.size = 0;
        for (const Step& step : stretch.steps) {
            // An exception may come between a branch and its target, and says what that was.
            if (step.kind != Step::Kind::run && (step.kind != Step::Kind::exception || step.start == 0)) {
                if (!step.is_message()) at.branch = RunCounts::none;
                continue;
            }
            if (step.start - at.start >= at.size) {
                const Region& region = stretch.owner.space->region_at(step.start);
                File* file = file_of(*region.module);
                at = {at.space,    region.start, region.end - region.start,
                      region.bias, file,         file == at.file ? at.branch : RunCounts::none};
            }
            if (!at.file) continue;
            const bool is_run = step.kind == Step::Kind::run;
            const std::uint64_t last = is_run ? step.end - step.size - at.bias : RunCounts::none;
            at.file->runs.add(at.branch, step.start - at.bias, last);
            at.file->instructions += step.count;
            // Whether a branch is taken cannot be predicted, so this has none of its own.
            at.branch = last | (std::uint64_t{step.branches()} - 1);
        }
        positions[thread] = at;
    }
    trace.code_map().warn_of_losses();
}

std::vector<const Profile::File*> Profile::files() const {
    std::vector<const File*> busy;
    for (const auto& [identity, file] : files_) {
        if (file.instructions != 0) busy.push_back(&file);
    }
    sort_stably(busy, [](const File* file) { return ~file->instructions; });
    return busy;
}

}  // namespace braid::execution
