#include "record/kernel/sampled_code.hpp"

#include <algorithm>
#include <csignal>
#include <ctime>

#include "base/byte_reader.hpp"
#include "clock/clock.hpp"
#include "kernel_abi/mapping_paths.hpp"
#include "kernel_abi/perf_records.hpp"
#include "record/kernel/mapped_file_search.hpp"
#include "record/kernel/moved_code.hpp"
#include "record/kernel/whole_stacks.hpp"

namespace braid::record {

SampledCode::SampledCode(std::string_view attribute_records, NameKeeper& keeper)
    : keeper_(keeper), layouts_(read_layouts(attribute_records)) {}

std::unordered_map<std::uint64_t, SampledCode::Layout> SampledCode::read_layouts(
    std::string_view attribute_records) {
    std::unordered_map<std::uint64_t, Layout> layouts;
    std::string records(attribute_records);
    for_each_record(records, [&](const perf_event_header& header, std::span<char> bytes) {
        const std::string_view body(bytes.data() + sizeof header, bytes.size() - sizeof header);
        perf_event_attr attributes{};
        body.copy(reinterpret_cast<char*>(&attributes), sizeof attributes);
        if (header.type != kernel_abi::attribute_record || !(attributes.sample_type & PERF_SAMPLE_CALLCHAIN))
            return;
        const Layout layout{place_of_thread(attributes), place_of_chain(attributes),
                            (attributes.sample_type & PERF_SAMPLE_IP) != 0};
        for (std::size_t place = attributes.size; place + 8 <= body.size(); place += 8) {
            layouts[load<std::uint64_t>(&body[place], std::endian::native)] = layout;
        }
    });
    return layouts;
}

SampledCode::Process& SampledCode::begin_program(pid_t id, std::uint64_t time) {
    Process& process = processes_[id];
    if (process.jit) process.jit->end(time);
    for (Region& region : process.regions) {
        if (region.left_at == 0) region.left_at = time;
    }
    std::erase_if(covers_,
                  [&](const Cover& cover) { return static_cast<pid_t>(cover.origin.process) == id; });
    process.since = time;
    process.exited_at = 0;
    process.generates_code = false;
    process.jit.reset();
    process.inherited_jits.clear();
    return process;
}

void SampledCode::see_fork(const SideRecord& record) {
    const SideRecord::Task task = record.task();
    if (task.process == task.parent) return;
    Process& child = begin_program(task.process, record.time());
    Process& parent = processes_[task.parent];
    for (const Region& region : parent.regions) {
        if (region.left_at == 0) add_region(child, region);
    }
    if (!parent.generates_code) return;
    watch_jit(task.parent, parent);
    child.generates_code = true;
    child.inherited_jits = parent.inherited_jits;
    child.inherited_jits.push_back(parent.jit);
    // The samples of a round are seen before its forks.
    if (!child.addresses.empty()) watch_jit(task.process, child);
}

void SampledCode::add_region(Process& process, const Region& region) {
    std::erase_if(process.regions, [&](const Region& old) {
        return old.code == region.code && old.place.start == region.place.start &&
               old.place.size <= region.place.size && old.place.offset == region.place.offset;
    });
    process.regions.push_back(region);
    for (const std::uint64_t address : process.addresses) {
        need(region, address);
    }
}

void SampledCode::see_anonymous(Process& process, const SideRecord& record) {
    const SideRecord::Mapping memory = record.mapping();
    process.generates_code = true;
    if (!process.addresses.empty()) watch_jit(record.process(), process);
    // A later file hides an earlier one.
    const auto covered =
        std::find_if(process.regions.rbegin(), process.regions.rend(), [&](const Region& region) {
            return region.left_at == 0 && region.place.start < memory.start + memory.size &&
                   memory.start < region.place.start + region.place.size;
        });
    if (covered == process.regions.rend()) return;
    Cover cover{*covered, record.origin()};
    SideRecord::Mapping& place = cover.covered.place;
    const std::uint64_t start = std::max(place.start, memory.start);
    place.size = std::min(place.start + place.size, memory.start + memory.size) - start;
    place.offset += start - std::exchange(place.start, start);
    place.process = memory.process;
    place.thread = memory.thread;
    std::erase_if(covers_, [&](const Cover& old) {
        return !old.is_new && old.origin.process == cover.origin.process && old.covered.place.start == start;
    });
    covers_.push_back(std::move(cover));
}

void SampledCode::see(const SideRecord& record, std::shared_ptr<MappedCode> code) {
    waiting_.emplace(record.time(), Waiting{{record.bytes().begin(), record.bytes().end()}, std::move(code)});
}

void SampledCode::apply_until(std::uint64_t time) {
    // None waits for more than one round, whatever its clock says.
    const auto end = waiting_.upper_bound(std::max(time, latest_waiting_));
    for (auto each = waiting_.begin(); each != end; each = waiting_.erase(each)) {
        apply(SideRecord(each->second.record), std::move(each->second.code));
    }
    latest_waiting_ = waiting_.empty() ? 0 : waiting_.rbegin()->first;
}

void SampledCode::apply(const SideRecord& record, std::shared_ptr<MappedCode> code) {
    if (record.is_exec()) begin_program(record.process(), record.time());
    if (record.type() == PERF_RECORD_FORK) see_fork(record);
    if (record.type() == PERF_RECORD_EXIT && record.thread() == record.process())
        processes_[record.process()].exited_at = record.time();
    if (record.type() != PERF_RECORD_MMAP2) return;
    Process& process = processes_[record.process()];
    if (code) {
        add_region(process, {record.mapping(), std::move(code), (record.header().misc & has_build_id) != 0});
    } else if (kernel_abi::is_anonymous_path(record.text())) {
        see_anonymous(process, record);
    } else if (!layouts_.empty() && kernel_abi::is_jitdump_path(record.text())) {
        process.generates_code = true;
        watch_jit(record.process(), process).use_jitdump(open_mapped_file(record.mapping(), record.text()));
    }
}

JitWatch& SampledCode::watch_jit(pid_t id, Process& process) {
    if (process.jit) return *process.jit;
    jits_.push_back(process.jit = std::make_shared<JitWatch>(id, process.since, jit_lines_));
    for (const std::uint64_t address : process.addresses) {
        process.jit->need(address);
        for (const std::shared_ptr<JitWatch>& inherited : process.inherited_jits) {
            inherited->need(address);
        }
    }
    return *process.jit;
}

void SampledCode::need(const Region& region, std::uint64_t address) {
    const std::uint64_t distance = address - region.place.start;
    if (distance < region.place.size && region.code->need(region.place.offset + distance))
        needing_.push_back(region.code);
}

void SampledCode::need(pid_t id, Process& process, std::uint64_t address) {
    if (!process.addresses.insert(address).second) return;
    for (const Region& region : process.regions) {
        need(region, address);
    }
    if (process.generates_code) watch_jit(id, process).need(address);
    for (const std::shared_ptr<JitWatch>& inherited : process.inherited_jits) {
        inherited->need(address);
    }
}

void SampledCode::see_sample(std::string_view record) {
    const auto word_at = [&](std::size_t place) {
        return load<std::uint64_t>(&record[place], std::endian::native);
    };
    constexpr std::size_t identifier = sizeof(perf_event_header);
    const auto found = layouts_.empty() || record.size() < identifier + 8
                           ? layouts_.end()
                           : layouts_.find(word_at(identifier));
    if (found == layouts_.end() || record.size() < found->second.chain + 8) return;
    const Layout& layout = found->second;
    const auto id = load<pid_t>(&record[layout.thread], std::endian::native);
    Process& process = processes_[id];
    const auto need_in = [&](bool in_kernel, std::uint64_t address) {
        if (!in_kernel) return need(id, process, address);
        if (kernel_ && kernel_addresses_.insert(address).second) needed_in_kernel_.push_back(address);
    };
    const auto mode = load<std::uint16_t>(&record[offsetof(perf_event_header, misc)], std::endian::native);
    if (layout.has_address)
        need_in((mode & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL, word_at(identifier + 8));
    bool in_kernel = false;
    std::uint64_t left = word_at(layout.chain);
    for (std::size_t place = layout.chain + 8; left > 0 && place + 8 <= record.size(); place += 8, --left) {
        const std::uint64_t entry = word_at(place);
        if (entry >= std::uint64_t{PERF_CONTEXT_MAX}) {
            in_kernel = entry == std::uint64_t{PERF_CONTEXT_KERNEL};
        } else {
            // A return address is looked up inside its call.
            need_in(in_kernel, entry);
            need_in(in_kernel, entry - 1);
        }
    }
}

std::string SampledCode::take_records() {
    std::string records;
    const std::uint64_t now = covers_.empty() ? 0 : clock::system_time(CLOCK_MONOTONIC_RAW);
    std::erase_if(covers_, [&](Cover& cover) {
        const Region& covered = cover.covered;
        const Likeness likeness = compare_with_file(covered.place, covered.code->file());
        const bool was_new = std::exchange(cover.is_new, false);
        if (likeness == Likeness::still_empty) return now - cover.origin.time > clock::one_second;
        cover.origin.time = was_new ? cover.origin.time + 1 : now;
        if (likeness == Likeness::same)
            records +=
                mapping_record(covered.place, covered.code->path(), cover.origin, covered.is_identified);
        if (likeness == Likeness::other) {
            // With any identity, it is not taken for the code that was there.
            SideRecord::Mapping place = covered.place;
            place.major = place.minor = kernel_abi::hashed_file_device;
            place.inode = UINT64_MAX;
            place.offset = place.start;
            records += mapping_record(place, "//anon", cover.origin);
        }
        return true;
    });
    return records;
}

void SampledCode::forget_old(std::uint64_t now) {
    const auto is_old = [&](std::uint64_t time) { return time != 0 && time + clock::one_second < now; };
    for (auto each = processes_.begin(); each != processes_.end();) {
        auto& [id, process] = *each;
        if (std::erase_if(process.regions, [&](const Region& region) { return is_old(region.left_at); }) != 0)
            process.addresses.clear();
        // Other threads may outlive the first.
        const bool is_gone = (is_old(process.exited_at) || process.regions.empty()) && id > 0 &&
                             kill(id, 0) != 0 && errno == ESRCH;
        if (is_gone && process.jit) process.jit->end(now);
        each = is_gone ? processes_.erase(each) : std::next(each);
    }
}

void SampledCode::keep(bool is_last) {
    constexpr std::size_t most_recent = 32;
    for (const std::shared_ptr<MappedCode>& code : std::exchange(needing_, {})) {
        code->keep_needed(keeper_);
        std::erase(recent_, code);
        recent_.push_back(code);
        if (recent_.size() > most_recent) recent_.pop_front();
    }
    if (!needed_in_kernel_.empty())
        keeper_.append("kallsyms", [kernel = kernel_, addresses = std::exchange(needed_in_kernel_, {})] {
            return kernel->describe(addresses);
        });
    std::erase_if(jits_, [&](const std::weak_ptr<JitWatch>& each) {
        const std::shared_ptr<JitWatch> jit = each.lock();
        if (jit) jit->poll(is_last);
        return !jit;
    });
    if (const std::uint64_t now = clock::system_time(CLOCK_MONOTONIC_RAW);
        now - forgotten_at_ > clock::one_second)
        forget_old(forgotten_at_ = now);
    if (!jit_lines_.empty())
        keeper_.append("jit.txt", [lines = std::exchange(jit_lines_, {})] { return lines; });
}

}  // namespace braid::record
