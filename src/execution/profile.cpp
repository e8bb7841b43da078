#include "execution/profile.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "base/interruption.hpp"
#include "base/progress.hpp"
#include "base/sort_stably.hpp"

namespace braid::execution {
namespace {

/// Where a thread is, as far as counting goes.
struct Position {
    Space* space = nullptr;
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::uint64_t bias = 0;
    Profile::File* file = nullptr;
    std::uint64_t branch = RunCounts::none;  ///< In `file`, and waiting for its target
};

}  // namespace

void RunCounts::make_room() {
    if (++size_ * 4 >= entries_.size()) grow();
}

void RunCounts::grow() {
    --shift_;
    for (const Entry& old : std::exchange(entries_, std::vector<Entry>(entries_.size() * 2))) {
        if (old.count != 0) find(old.source, old.first, old.last) = old;
    }
}

void RunCounts::add(const RunCounts& other) {
    // They come in the order of their hashes, and so would crowd the start of a smaller table.
    while (entries_.size() < other.entries_.size()) {
        grow();
    }
    for (const Entry& entry : other.entries_) {
        if (entry.count != 0) add(entry.source, entry.first, entry.last, entry.count);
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
    // perf's name for memory that has no file is `//anon`.
    const bool is_a_file = module.path().starts_with('/') && !module.path().starts_with("//");
    if (is_new && (module.file() || is_a_file)) {
        entry->second =
            &files_.try_emplace({std::string(module.path()), module.build_id()}, File{&module}).first->second;
    }
    return entry->second;
}

/// Adds steps to a profile.
class Profile::Counter final : public Lanes {
public:
    explicit Counter(Profile& profile) : profile_(profile) {}

    void add(const Stretch& stretch) {
        Position& position = positions_[stretch.owner.thread];
        position = add(position, *stretch.owner.space, stretch.steps, 1);
    }

    /// No branch leads from one piece into another.
    Losses add(Trace& trace, std::size_t piece) {
        const auto decoder = trace.open(piece, timeline::no_time, false, Detail::counts);
        for (bool has_more = true; has_more && !is_interrupted();) {
            has_more = decoder->advance(*this);
            for (auto& [number, each] : lanes_) {
                each.lane.skip_dating();
                Progress::advance(each.lane.dated());
                for (each.queue.add(each.lane, 0); each.queue.size() != 0;) {
                    add(each.queue.take(timeline::end_of_time, false));
                }
            }
        }
        lanes_.clear();
        positions_.clear();
        return std::move(decoder->losses);
    }

    /// From the target of each branch, the code ran straight on to the next.
    void add(Space& space, std::span<const Branch> stack) {
        // AutoFDO's bound. The ends of a longer range are two that an interruption has brought together.
        constexpr std::uint64_t longest_range = 1 << 20;
        constexpr std::uint64_t usual_instruction_size = 4;
        Position next;
        for (const Branch& branch : stack) {
            const Position target = move_to({&space}, branch.to);
            const Position source = move_to({&space}, branch.from);
            const std::uint64_t first = branch.to - target.bias;
            const bool runs_on = next.file == target.file && next.bias == target.bias &&
                                 next.branch >= first && next.branch - first <= longest_range;
            if (target.file && (runs_on || source.file == target.file)) {
                target.file->runs.add(
                    source.file == target.file ? branch.from - source.bias : RunCounts::none, first,
                    runs_on ? next.branch : RunCounts::none, 1);
                target.file->instructions +=
                    1 + (runs_on ? (next.branch - first) / usual_instruction_size : 0);
            }
            next = source;
            next.branch = branch.from - source.bias;
        }
    }

private:
    struct Undated {
        Lane lane{0, Timing::unaligned};
        StepQueue queue;
    };

    Lane& lane(std::size_t number) override { return lanes_[number].lane; }

    void count(Space& space, std::span<const Step> runs, std::uint64_t times) override {
        Position at = move_to({&space}, runs.front().start);
        at.branch = branch_of(runs.front(), at.bias);
        add(at, space, runs.subspan(1), times);
    }

    /// Whether a branch is taken cannot be predicted, so this has none of its own.
    static std::uint64_t branch_of(const Step& run, std::uint64_t bias) {
        return (run.end - run.size - bias) | (std::uint64_t{run.branches()} - 1);
    }

    /// Programs go back and forth between a few files, which must not take the lock each time.
    Position move_to(const Position& from, std::uint64_t address) {
        Position& known = recent_[(address >> 16) * 0x9e3779b97f4a7c15 >> 56];
        if (known.space != from.space || address - known.start >= known.size) {
            const auto lock = from.space->code_map().lock();
            const Region region = from.space->region_at(address);
            known = {from.space, region.start, region.end - region.start, region.bias,
                     profile_.file_of(*region.module)};
        }
        known.branch = known.file == from.file ? from.branch : RunCounts::none;
        return known;
    }

    Position add(Position at, Space& space, std::span<const Step> steps, std::uint64_t times) {
        if (std::exchange(at.space, &space) != &space) at.size = 0;
        for (const Step& step : steps) {
            if (step.kind == Step::Kind::counted) {
                at.branch = branch_of(step, at.bias);
                continue;
            }
            // An exception may come between a branch and its target, and says what that was.
            if (step.kind != Step::Kind::run && (step.kind != Step::Kind::exception || step.start == 0)) {
                if (!step.is_message()) at.branch = RunCounts::none;
                continue;
            }
            if (step.start - at.start >= at.size) at = move_to(at, step.start);
            if (!at.file) continue;
            const std::uint64_t last =
                step.kind == Step::Kind::run ? step.end - step.size - at.bias : RunCounts::none;
            at.file->runs.add(at.branch, step.start - at.bias, last, times);
            at.file->instructions += step.count * times;
            at.branch = branch_of(step, at.bias);
        }
        return at;
    }

    Profile& profile_;
    std::map<std::size_t, Undated> lanes_;
    std::unordered_map<const Thread*, Position> positions_;
    std::array<Position, 256> recent_;
};

void Profile::add_whole(Trace& trace) {
    struct Share {
        explicit Share(Jobs& jobs) : job(jobs) {}

        Profile profile;
        Job job;
    };
    std::vector<Losses> losses(trace.pieces().size());
    std::atomic<std::size_t> next_piece = 0;
    std::deque<Share> shares;
    trace.code_map().defer_warnings();
    while (shares.size() < std::min<std::size_t>(trace.jobs().count(), losses.size())) {
        Share& share = shares.emplace_back(trace.jobs());
        share.job.start([&] {
            Counter counter(share.profile);
            for (std::size_t piece = 0; (piece = next_piece++) < losses.size();) {
                losses[piece] = counter.add(trace, piece);
            }
        });
    }
    for (Share& share : shares) {
        share.job.finish();
    }
    throw_if_interrupted();
    for (const Share& share : shares) {
        for (const auto& [identity, file] : share.profile.files_) {
            File& sum = *file_of(*file.module);
            sum.instructions += file.instructions;
            sum.runs.add(file.runs);
        }
    }
    for (const Losses& each : losses) {
        trace.code_map().add(each);
    }
}

void Profile::add(Trace& trace, Window window) {
    trace.code_map().forget_losses();
    if (window.is_whole()) {
        add_whole(trace);
    } else {
        Counter counter(*this);
        Reader reader(trace, Order::any, window);
        for (Stretch stretch; !(stretch = reader.next()).steps.empty();) {
            counter.add(stretch);
        }
    }
    trace.code_map().warn_of_losses();
}

void Profile::add(BranchStacks& stacks, Window window) {
    Counter counter(*this);
    stacks.read(window, [&](Space& space, std::span<const Branch> stack) { counter.add(space, stack); });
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
