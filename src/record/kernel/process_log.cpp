#include "record/kernel/process_log.hpp"

#include <algorithm>

namespace braid::record {
namespace {

/// A name or a mapping, as that of another thread or moment.
std::string restated(std::string bytes, pid_t process, pid_t thread, std::uint64_t time) {
    const SideRecord record(bytes);
    RecordOrigin origin = record.origin();
    origin.process = static_cast<std::uint32_t>(process);
    origin.thread = static_cast<std::uint32_t>(thread);
    origin.time = time;
    if (record.is_exec())
        record.write(offsetof(perf_event_header, misc), std::uint16_t{PERF_RECORD_MISC_USER});
    record.write(SideRecord::body, process);
    record.write(SideRecord::body + sizeof process, thread);
    record.write(bytes.size() - sizeof origin, origin);
    return bytes;
}

}  // namespace

void ProcessLog::note_record(pid_t process, std::uint64_t piece) {
    if (std::exchange(last_noted_, {process, piece}) == std::pair(process, piece)) return;
    if (const auto found = processes_.find(process); found != processes_.end())
        found->second.last_piece = piece;
}

/// The child gets copies, since its parent's records may be forgotten first.
void ProcessLog::inherit(const SideRecord& fork, std::uint64_t piece) {
    const SideRecord::Task task = fork.task();
    const auto parent = processes_.find(task.parent);
    if (parent == processes_.end()) return;
    parent->second.last_piece = std::max(parent->second.last_piece, piece);
    std::vector<Entry> copies;
    for (const Entry& entry : parent->second.entries) {
        const SideRecord record = entry.record();
        const bool is_inherited = record.type() == PERF_RECORD_COMM
                                      ? record.thread() == task.parent_thread
                                      : record.type() == PERF_RECORD_MMAP2 && task.process != task.parent;
        if (is_inherited && entry.ended == never)
            copies.push_back({restated(entry.bytes, task.process, task.thread, fork.time()), piece});
    }
    std::ranges::move(copies, std::back_inserter(processes_[task.process].entries));
}

void ProcessLog::see(const SideRecord& record, std::uint64_t piece) {
    Process& process = processes_[record.process()];
    process.last_piece = std::max(process.last_piece, piece);
    const pid_t thread = record.thread();
    const std::uint32_t type = record.type();
    if (record.is_exec()) process.threads.clear();
    type == PERF_RECORD_EXIT ? void(process.threads.erase(thread)) : void(process.threads.insert(thread));
    const auto ends = [&](const SideRecord& earlier) {
        if (record.is_exec() || process.threads.empty()) return true;
        if (earlier.type() == PERF_RECORD_MMAP2)
            return type == PERF_RECORD_MMAP2 && earlier.mapping().start == record.mapping().start &&
                   earlier.mapping().size <= record.mapping().size;
        return earlier.thread() == thread &&
               (type == PERF_RECORD_EXIT || (type == PERF_RECORD_COMM && earlier.type() == type));
    };
    if (type == PERF_RECORD_EXIT)
        process.entries.push_back({{record.bytes().begin(), record.bytes().end()}, piece});
    for (Entry& entry : process.entries) {
        if (type == PERF_RECORD_FORK || entry.ended != never || !ends(entry.record())) continue;
        entry.ended = record.time();
        entry.ended_in = piece;
    }
    if (type != PERF_RECORD_EXIT)
        process.entries.push_back({{record.bytes().begin(), record.bytes().end()}, piece});
    if (type == PERF_RECORD_FORK) inherit(record, piece);
}

void ProcessLog::see_arguments(const SideRecord& note, std::uint64_t piece) {
    // Nothing would end the entry of a process that is over.
    const auto found = processes_.find(note.process());
    if (found != processes_.end() && !found->second.threads.empty())
        found->second.entries.push_back({{note.bytes().begin(), note.bytes().end()}, piece});
}

bool ProcessLog::has_events(pid_t id, const Kept& kept) const {
    const auto found = last_traces_.find(id);
    return found != last_traces_.end() && found->second >= kept.trace;
}

void ProcessLog::forget_before(const Kept& kept) {
    for (auto& [id, process] : processes_) {
        std::erase_if(process.entries, [&](const Entry& entry) {
            const SideRecord record = entry.record();
            const pid_t user = record.type() == PERF_RECORD_MMAP2 ? record.process() : record.thread();
            return entry.ended_in < kept.piece &&
                   entry.ended < (has_events(user, kept) ? kept.events_since : kept.drained_until);
        });
    }
    std::erase_if(processes_, [](const auto& each) { return each.second.entries.empty(); });
    std::erase_if(last_traces_, [&](const auto& each) { return each.second < kept.trace; });
}

std::string ProcessLog::deleted_records(const Kept& kept) const {
    std::multimap<std::uint64_t, const std::string*> by_time;
    for (const auto& [id, process] : processes_) {
        if (process.last_piece < kept.piece && !has_events(id, kept)) continue;
        for (const Entry& entry : process.entries) {
            if (entry.piece < kept.piece) by_time.emplace(entry.record().time(), &entry.bytes);
        }
    }
    std::string records;
    for (const auto& [time, bytes] : by_time) {
        records += *bytes;
    }
    return records;
}

std::string ProcessLog::state_at(std::uint64_t time, std::size_t room) const {
    std::multimap<std::uint64_t, const Process*, std::greater<>> by_activity;
    for (const auto& [id, process] : processes_) {
        if (!process.threads.empty()) by_activity.emplace(process.last_piece, &process);
    }
    std::string records;
    for (const auto& [piece, process] : by_activity) {
        for (const Entry& entry : process->entries) {
            const SideRecord record = entry.record();
            if (records.size() > room) return records;
            if ((record.type() == PERF_RECORD_COMM || record.type() == PERF_RECORD_MMAP2) &&
                record.time() <= time && entry.ended > time)
                records += restated(entry.bytes, record.process(), record.thread(), time);
        }
    }
    return records;
}

}  // namespace braid::record
