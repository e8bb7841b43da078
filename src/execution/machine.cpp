#include "execution/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/sort_stably.hpp"
#include "coresight/access.hpp"

namespace braid::execution {
namespace {

bool has_moment_between(const std::vector<Time>& moments, Time begin, Time end) {
    const auto next = std::ranges::upper_bound(moments, begin);
    return next != moments.end() && *next <= end;
}

std::string describe_missing(const symbols::Binary& binary) {
    return fmt::format("{} {} ({})", binary.was_refused() ? "no matching file for" : "missing", binary.path(),
                       binary.build_id().empty() ? "no build ID recorded" : "build ID " + binary.build_id());
}

}  // namespace

Machine::Machine(std::string name, symbols::SearchOptions options, timeline::Warnings& warnings)
    : name_(std::move(name)),
      warnings_(warnings),
      binaries_(std::move(options)),
      mappings_(binaries_.warner()) {
    modules_.emplace_back(nullptr);
}

Space& Machine::add_space(std::uint32_t program, Time since, const Space* copied) {
    Space& space = spaces_.emplace_back(*this, static_cast<std::int32_t>(spaces_.size()), program, since);
    if (copied) {
        mappings_.fork(copied->number_, space.number_);
        space.load_count_ = copied->load_count_;
    }
    return space;
}

Space& Machine::current_space(std::int32_t pid) {
    Space*& space = processes_[pid];
    if (!space) space = &add_space(program_count_++, timeline::no_time, nullptr);
    return *space;
}

Space& Machine::follow_with(std::int32_t pid, Time moment, bool is_exec) {
    Space& earlier = current_space(pid);
    Space& later =
        add_space(is_exec ? program_count_++ : earlier.program_, moment, is_exec ? nullptr : &earlier);
    earlier.later_ = processes_[pid] = &later;
    later.earlier_ = &earlier;
    remaps_.push_back(moment);
    return later;
}

void Machine::map(Time moment, std::int32_t pid, const symbols::Mapping& mapping) {
    Space* space = &current_space(pid);
    if (mappings_.conflicts(space->number_, mapping)) space = &follow_with(pid, moment, false);
    mappings_.map(space->number_, mapping);
    // exec maps the program and then its interpreter.
    loads_.push_back({moment, mapping, space->load_count_++ < 2});
}

void Machine::exec(Time moment, std::int32_t pid) {
    follow_with(pid, moment, true);
    // Whichever thread did it carries on as the leader.
    meet(pid, pid).exit = timeline::end_of_time;
}

Thread& Machine::add_thread(std::int32_t pid, std::int32_t tid, Time since) {
    return threads_.emplace_back(Thread{.pid = pid,
                                        .tid = tid,
                                        .index = static_cast<std::uint32_t>(threads_.size()),
                                        .since = since,
                                        .space = &current_space(pid)});
}

Thread& Machine::meet(std::int32_t pid, std::int32_t tid) {
    std::vector<Thread*>& bearers = threads_by_id_[tid];
    if (bearers.empty() || bearers.back()->pid != pid)
        bearers.push_back(&add_thread(pid, tid, timeline::no_time));
    return *bearers.back();
}

void Machine::fork(Time moment, std::int32_t parent_pid, std::int32_t parent_tid, std::int32_t pid,
                   std::int32_t tid) {
    const std::string name = meet(parent_pid, parent_tid).name;
    std::vector<Thread*>& bearers = threads_by_id_[tid];
    // Without times, a thread's own records may come before that of its birth.
    if (!bearers.empty() && bearers.back()->pid == pid && bearers.back()->exit == timeline::end_of_time)
        return;
    if (pid != parent_pid) {
        Space& inherited = add_space(program_count_++, timeline::no_time, &current_space(parent_pid));
        processes_[pid] = &inherited;
    }
    bearers.push_back(&add_thread(pid, tid, moment));
    bearers.back()->name = name;
}

void Machine::schedule(Time moment, std::int32_t cpu, std::int32_t pid, std::int32_t tid) {
    const Thread* thread = &meet(pid, tid);
    auto& turns = turns_[cpu];
    if (!turns.empty() && turns.back().second == thread) return;
    turns.emplace_back(moment, thread);
    switches_.push_back(moment);
}

const Thread* Machine::find_thread(std::int32_t tid, Time moment) const {
    const auto found = threads_by_id_.find(tid);
    if (found == threads_by_id_.end() || found->second.empty()) return nullptr;
    const Thread* bearer = found->second.front();
    for (const Thread* each : found->second) {
        if (each->since <= moment) bearer = each;
    }
    return bearer;
}

const Thread* Machine::running_on(std::int32_t cpu, Time moment) const {
    const auto turns = turns_.find(cpu);
    if (turns == turns_.end()) return nullptr;
    const auto next =
        std::ranges::upper_bound(turns->second, moment, {}, &std::pair<Time, const Thread*>::first);
    return next == turns->second.begin() ? nullptr : next[-1].second;
}

const Thread& Machine::stand_in(std::int32_t tid, const std::string& name) {
    const Thread*& known = stand_ins_[{tid, name}];
    if (!known) {
        Thread& added = add_thread(timeline::no_id, tid, timeline::no_time);
        added.name = name;
        known = &added;
    }
    return *known;
}

const Thread& Machine::or_stand_in(const Thread* thread, std::int32_t cpu) {
    if (thread && thread->tid > 0) return *thread;
    return stand_in(thread ? 0 : timeline::no_id, (thread ? "swapper/" : "cpu") + std::to_string(cpu));
}

Owner Machine::owner(const Thread& thread, std::int32_t cpu, Time moment) {
    Space*& space = thread.space;
    while (space->earlier_ && space->since_ > moment) {
        space = space->earlier_;
    }
    while (space->later_ && space->later_->since_ <= moment) {
        space = space->later_;
    }
    return {&thread, space, cpu};
}

Space& Machine::with_dumps(const Thread& thread, const coresight::Memory& dumps,
                           const coresight::Context& context) {
    const coresight::Context simple = coresight::MemoryAccess::simplify(dumps, context);
    for (Space* space : dump_spaces_) {
        if (space->dumps_ == &dumps && space->context_ == simple && space->program_ == thread.space->program_)
            return *space;
    }
    Space& space = add_space(thread.space->program_, timeline::no_time, thread.space);
    space.dumps_ = &dumps;
    space.context_ = simple;
    return *dump_spaces_.emplace_back(&space);
}

bool Machine::remaps_between(Time begin, Time end) const {
    return has_moment_between(remaps_, begin, end);
}

bool Machine::switches_between(Time begin, Time end) const {
    return has_moment_between(switches_, begin, end);
}

std::vector<Machine::Landmark> Machine::landmarks_between(Time begin, Time end) {
    std::vector<Landmark> landmarks;
    for (auto load = std::ranges::lower_bound(loads_, begin, {}, &Load::moment);
         load != loads_.end() && load->moment <= end; ++load) {
        const symbols::Mapping& mapping = load->mapping;
        const symbols::ElfFile* file = mapping.binary->file();
        if (!file) continue;
        const symbols::Section* initialiser = file->find_section(".init");
        const std::uint64_t linked = load->starts_program ? file->entry() & ~1ULL
                                     : initialiser        ? initialiser->address
                                                          : 0;
        const Bytes code = linked != 0 ? file->bytes_at(linked) : Bytes();
        if (code.empty()) continue;
        const std::uint64_t distance = code.data() - file->bytes().data() - mapping.file_offset;
        if (distance < mapping.end - mapping.start)
            landmarks.push_back({load->moment, mapping.start + distance});
    }
    return landmarks;
}

void Machine::forget_losses() {
    trace_bytes_ = 0;
    for (Module& module : modules_) {
        module.lost_bytes = module.contradictions = 0;
    }
}

std::vector<std::string> Machine::describe_losses() const {
    std::vector<const Module*> costly;
    for (const Module& module : modules_) {
        if (module.lost_bytes != 0 || module.contradictions != 0) costly.push_back(&module);
    }
    sort_stably(costly, [](const Module* module) { return ~module->lost_bytes; });
    std::vector<std::string> lines;
    for (const Module* module : costly) {
        const symbols::Binary* binary = module->binary();
        const bool is_kernel = module->path() == symbols::kernel_path;
        if (module->contradictions != 0) {
            lines.push_back(
                fmt::format("{} differs from the code that ran, so some of the flow is wrong; {}",
                            binary ? module->path() : "an image",
                            is_kernel ? "the kernel patches itself, so record with 'perf record --kcore'"
                                      : "give the very file that was traced"));
        }
        if (module->lost_bytes == 0) continue;
        const double percent = 100.0 * static_cast<double>(module->lost_bytes) /
                               static_cast<double>(std::max(trace_bytes_, module->lost_bytes));
        const std::string cost =
            percent < 0.05 ? "under 0.1% of the trace" : fmt::format("{:.1f}% of the trace", percent);
        if (!binary) {
            lines.push_back("code that no known file holds cost " + cost);
        } else if (module->file()) {
            lines.push_back(
                fmt::format("parts of {} cannot be followed, which cost {}", module->path(), cost));
        } else {
            lines.push_back(describe_missing(*binary) + ", which cost " + cost);
        }
    }
    return lines;
}

std::vector<std::string> Machine::describe_missing_files() {
    std::set<std::string> lines;
    for (const Load& load : loads_) {
        if (!load.mapping.binary->file()) lines.insert(describe_missing(*load.mapping.binary));
    }
    return {lines.begin(), lines.end()};
}

void Machine::warn_of_losses() const {
    for (const std::string& line : describe_losses()) {
        warnings_.note(name_ + ": " + line);
    }
    for (const Module& module : modules_) {
        if (module.lost_bytes == 0 || !module.binary() || module.file()) continue;
        warnings_.note(name_ + (module.path() == symbols::kernel_path
                                    ? ": give the traced kernel with --vmlinux FILE"
                                    : ": give the traced files with --sysroot DIR or --image FILE"));
    }
}

}  // namespace braid::execution
