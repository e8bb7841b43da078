#include "record/etm/history.hpp"

#include <algorithm>
#include <set>

#include "base/append_bytes.hpp"
#include "record/etm/records.hpp"

namespace braid::record {
namespace {

/// The thread that a record tells of. A mapping belongs to the whole process.
std::optional<std::uint32_t> subject_of(const RecordView& record) {
    switch (record.type()) {
        case PERF_RECORD_MMAP2:
            return record.at<std::uint32_t>(8);
        case PERF_RECORD_COMM:
        case PERF_RECORD_ITRACE_START:
            return record.at<std::uint32_t>(12);
        case PERF_RECORD_FORK:
        case PERF_RECORD_EXIT:
            return record.at<std::uint32_t>(16);
        default:
            return std::nullopt;
    }
}

std::optional<AuxRecord> what_remains(const RecordView& record, const OldestPositions& oldest) {
    auto aux = record.at<AuxRecord>(0);
    const auto found = oldest.find(aux.origin.identifier);
    const std::uint64_t begin = found == oldest.end() ? 0 : found->second;
    if (aux.offset <= begin) return std::nullopt;
    aux.size = std::min(aux.size, aux.offset - begin);
    return aux;
}

/// The threads that can be forgotten, and when each ended. One whose number is in use again is not among
/// them.
std::map<std::uint32_t, std::uint64_t> find_expired_threads(const std::vector<RecordView>& records,
                                                            const OldestPositions& oldest,
                                                            std::size_t exits_kept) {
    std::vector<std::pair<std::uint64_t, std::uint32_t>> exits;
    std::multimap<std::uint32_t, std::uint32_t> depends_on;
    for (const RecordView& record : records) {
        const auto thread = subject_of(record);
        if (!thread || record.type() == PERF_RECORD_MMAP2) continue;
        depends_on.emplace(*thread, record.at<std::uint32_t>(8));
        if (record.type() == PERF_RECORD_FORK) depends_on.emplace(*thread, record.at<std::uint32_t>(12));
        if (record.type() == PERF_RECORD_EXIT) exits.emplace_back(record.origin().time, *thread);
    }
    std::ranges::sort(exits);
    exits.resize(exits.size() - std::min(exits.size(), exits_kept));
    std::map<std::uint32_t, std::uint64_t> ended;
    for (const auto& [time, thread] : exits) {
        ended[thread] = time;
    }

    std::set<std::uint32_t> needed;
    for (const RecordView& record : records) {
        const auto thread = subject_of(record);
        if (thread && (!ended.contains(*thread) || record.origin().time > ended[*thread]))
            needed.insert(*thread);
        if (record.type() == PERF_RECORD_AUX && what_remains(record, oldest))
            needed.insert(record.origin().thread);
    }
    for (std::vector<std::uint32_t> open(needed.begin(), needed.end()); !open.empty();) {
        const std::uint32_t thread = open.back();
        open.pop_back();
        ended.erase(thread);
        for (auto [link, end] = depends_on.equal_range(thread); link != end; ++link) {
            if (needed.insert(link->second).second) open.push_back(link->second);
        }
    }
    return ended;
}

}  // namespace

std::string forget_overwritten(std::string_view records, const OldestPositions& oldest,
                               std::size_t exits_kept) {
    const std::vector<RecordView> views = split_records(records);
    const std::map<std::uint32_t, std::uint64_t> expired = find_expired_threads(views, oldest, exits_kept);
    std::string kept;
    for (const RecordView& record : views) {
        if (record.type() == PERF_RECORD_AUX) {
            if (const auto aux = what_remains(record, oldest)) append_raw(kept, *aux);
        } else if (const auto thread = subject_of(record); !thread || !expired.contains(*thread)) {
            kept += record.bytes;
        }
    }
    return kept;
}

}  // namespace braid::record
