#include "simulate/log.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/error.hpp"

namespace braid::simulate {
namespace {

constexpr std::uint64_t one_second = 1'000'000'000;
constexpr std::uint64_t kernel_time = 200;

bool mentions(std::string_view line, std::string_view text) {
    return line.find(text) != line.npos;
}

std::uint64_t raw_clock() {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return time.tv_sec * one_second + time.tv_nsec;
}

void check_succession(const Block& block, std::uint64_t next) {
    if (next == block.end || block.ending == Ending::indirect_branch) return;
    if (block.ending == Ending::direct_branch && next == block.target) return;
    throw Error(fmt::format("QEMU went from {:#x} to {:#x}, which its disassembly does not explain",
                            block.instructions.back(), next));
}

}  // namespace

LogReader::LogReader(const RunOptions& options, bool is_64_bit)
    : options_(options), images_(options.command.front(), options.sysroot) {
    const std::string& program = options.command.front();
    execution_.name = program.substr(program.rfind('/') + 1, 15);
    execution_.is_64_bit = is_64_bit;
    execution_.start_time = options.follows_clock ? raw_clock() : one_second;
    now_ = execution_.start_time + kernel_time;
}

void LogReader::take(std::string_view line) {
    if (listing_) return line.empty() ? end_listing() : listing_->add(line, execution_.is_64_bit);
    if (line.starts_with("Trace ")) return take_block(line);
    if (line.starts_with("IN:")) {
        listing_.emplace();
        return;
    }
    take_system_call(line);
    if (const std::size_t start = line.rfind("Trace ");
        start != line.npos && mentions(line.substr(start), ": 0x"))
        return take_block(line.substr(start));
    take_event(line);
}

void LogReader::end_listing() {
    if (!listing_->code.empty()) {
        listing_->block.traced = images_.hold(*listing_);
        block_at_[listing_->block.instructions.front()] =
            static_cast<std::uint32_t>(execution_.blocks.size());
        execution_.blocks.push_back(std::move(listing_->block));
    }
    listing_.reset();
}

/// `Trace INDEX: HOST_CODE [FLAGS/ADDRESS/...`
void LogReader::take_block(std::string_view line) {
    const std::size_t index = number_after(line, " ");
    const std::uint64_t address = number_after(line, "/", 16);
    const auto found = block_at_.find(address);
    if (found == block_at_.end())
        throw Error(fmt::format("QEMU ran code at {:#x} that it did not disassemble", address));
    if (index >= threads_.size() || !threads_[index]) add_thread(index, 0);

    Thread& thread = *threads_[index];
    if (thread.waiting) {
        const Block& last = execution_.blocks[*thread.waiting];
        if (last.instructions.front() == address && was_stopped(thread)) return;
        if (last.ending != Ending::system_call) check_succession(last, address);
        confirm(thread);
    }
    thread.waiting = found->second;
    thread.waiting_since = now_;
    const Block& block = execution_.blocks[found->second];
    now_ += block.instructions.size() + (block.ending == Ending::system_call ? kernel_time : 0);
}

void LogReader::take_event(std::string_view line) {
    if (mentions(line, "Stopped execution of TB chain before ")) {
        ++stops_at_[number_after(line.substr(line.find("TB chain")), "[", 16)];
    } else if (mentions(line, "guest_cpu_enter ")) {
        while (!threads_.empty() && !threads_.back()) {
            threads_.pop_back();
        }
        add_thread(threads_.size(), number_after(line, " cpu="));
    } else if (mentions(line, "guest_cpu_exit ")) {
        if (std::optional<Thread>* thread = thread_at(number_after(line, " cpu="))) {
            interrupt(**thread);
            thread->reset();
        }
    } else if (mentions(line, "_frame env=")) {
        if (std::optional<Thread>* thread = thread_at(number_after(line, " env="))) interrupt(**thread);
    } else if (mentions(line, "guest_user_syscall_ret ")) {
        const std::uint64_t clone = execution_.is_64_bit ? 220 : 120;
        const auto result = static_cast<std::int32_t>(number_after(line, " ret="));
        if (number_after(line, " num=") == clone && result > 0) cloned_ids_.push_back(result);
    } else if (mentions(line, "target_mmap start=")) {
        mapping_.reset();
        if (!(number_after(line, " prot=") & PROT_EXEC) || mentions(line, " fd=-1")) return;
        mapping_ = {.size = number_after(line, " len="), .offset = number_after(line, " offset=")};
    } else if (mentions(line, "target_mmap_complete ") && mapping_) {
        mapping_->address = number_after(line, " retaddr=");
        mapping_->time = now_++ - kernel_time / 2;
        if (images_.identify(*mapping_)) execution_.mappings.push_back(*mapping_);
    }
}

void LogReader::take_system_call(std::string_view line) {
    if (const std::size_t quote = line.find('"'); quote != line.npos) {
        const std::string_view path = line.substr(quote + 1, line.find('"', quote + 1) - quote - 1);
        if (!path.empty()) images_.mention(path);
    }
    // A child would write into the same log, under the same CPU index.
    const bool forks = mentions(line, "CLONE_VFORK") || mentions(line, " fork(") ||
                       mentions(line, " vfork(") || mentions(line, "CLONE_CHILD_SETTID|0x11");
    if (forks || mentions(line, " execve("))
        throw Error("the program starts another process or program, and only one can be simulated");

    if (mentions(line, "CLOCK_") && !mentions(line, "FUTEX_"))
        reads_raw_clock_ = mentions(line, "CLOCK_MONOTONIC_RAW");
    if (options_.follows_clock && reads_raw_clock_ && mentions(line, "tv_sec = ")) {
        const std::uint64_t reading =
            number_after(line, "tv_sec = ") * one_second + number_after(line, "tv_nsec = ");
        if (reading <= raw_clock()) now_ = std::max(now_, reading + 1);
    }
}

void LogReader::add_thread(std::size_t index, std::uint64_t cpu_address) {
    threads_.resize(std::max(threads_.size(), index + 1));
    threads_[index] = {.number = static_cast<std::uint32_t>(execution_.threads.size()),
                       .cpu_address = cpu_address};
    execution_.threads.push_back(0);
}

/// `address` is that of QEMU's CPU object, or of a member of it.
std::optional<LogReader::Thread>* LogReader::thread_at(std::uint64_t address) {
    std::optional<Thread>* nearest = nullptr;
    for (std::optional<Thread>& thread : threads_) {
        if (!thread || thread->cpu_address > address) continue;
        if (!nearest || thread->cpu_address > (*nearest)->cpu_address) nearest = &thread;
    }
    return nearest;
}

/// Whether QEMU backed out of the waiting block. It does not say in which thread.
bool LogReader::was_stopped(const Thread& thread) {
    const auto stops = stops_at_.find(execution_.blocks[*thread.waiting].instructions.front());
    if (stops == stops_at_.end()) return false;
    if (--stops->second == 0) stops_at_.erase(stops);
    return true;
}

void LogReader::confirm(Thread& thread) {
    const std::uint32_t index = *std::exchange(thread.waiting, std::nullopt);
    const Block& block = execution_.blocks[index];
    if (!block.traced) return end_stretch(thread, Stretch::Stop::untraced_code, block.start());
    if (thread.instructions >= options_.slice) end_stretch(thread, Stretch::Stop::interrupt, block.start());
    if (thread.stretch.blocks.empty()) thread.stretch.time = thread.waiting_since;
    thread.stretch.blocks.push_back(index);
    thread.instructions += block.instructions.size();
    if (block.ending == Ending::system_call)
        end_stretch(thread, Stretch::Stop::system_call, {block.end, block.set});
}

/// The thread takes a signal, or ends.
void LogReader::interrupt(Thread& thread) {
    if (!thread.waiting) return;
    const Block& block = execution_.blocks[*thread.waiting];
    const bool stopped = was_stopped(thread);
    if (!stopped && block.ending == Ending::system_call) return confirm(thread);
    execution_.cut_blocks += !stopped;
    end_stretch(thread, Stretch::Stop::interrupt, block.start());
    thread.waiting.reset();
}

void LogReader::end_stretch(Thread& thread, Stretch::Stop stop, Place next) {
    if (thread.stretch.blocks.empty()) return;
    thread.stretch.thread = thread.number;
    thread.stretch.stop = stop;
    thread.stretch.next = next;
    execution_.stretches.push_back(std::exchange(thread.stretch, {}));
    thread.instructions = 0;
}

Execution LogReader::finish(std::uint32_t process_id) {
    for (std::optional<Thread>& thread : threads_) {
        if (thread) interrupt(*thread);
    }
    std::ranges::sort(execution_.stretches, {}, &Stretch::time);
    cloned_ids_.insert(cloned_ids_.begin(), process_id);
    while (cloned_ids_.size() < execution_.threads.size()) {
        cloned_ids_.push_back(std::ranges::max(cloned_ids_) + 1);
    }
    execution_.threads = cloned_ids_;
    return std::move(execution_);
}

}  // namespace braid::simulate
