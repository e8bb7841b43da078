#include "record/etm/records.hpp"

#include <algorithm>
#include <atomic>
#include <sstream>
#include <utility>

#include "base/append_bytes.hpp"
#include "base/error.hpp"

namespace braid::record {
namespace {

std::string kernel_mapping(const std::string& name, AddressRange range, std::uint64_t offset,
                           const RecordOrigin& origin) {
    std::string body;
    append_raw(body, (const std::int32_t[]){-1, 0});
    append_raw(body, (const std::uint64_t[]){range.begin, range.size, offset});
    append_terminated(body, name);
    pad_to_words(body);
    append_raw(body, origin);
    return make_record(PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL, body);
}

}  // namespace

std::string RecordView::mapped_path() const {
    constexpr std::size_t path_offset = 72;
    if (type() != PERF_RECORD_MMAP2 || bytes.size() <= path_offset) return {};
    return std::string(bytes.substr(path_offset, bytes.find('\0', path_offset) - path_offset));
}

RecordView take_record(std::string_view& records) {
    const std::size_t size = RecordView{records}.at<perf_event_header>(0).size;
    if (size < sizeof(perf_event_header) || size > records.size()) return {};
    return {std::exchange(records, records.substr(size)).substr(0, size)};
}

std::vector<RecordView> split_records(std::string_view records) {
    std::vector<RecordView> views;
    for (RecordView record; !(record = take_record(records)).bytes.empty();) {
        views.push_back(record);
    }
    return views;
}

std::string trace_info_record(const EtmPlan& plan, bool overwrites) {
    constexpr std::uint32_t coresight = 3;
    // Version 2 differs only in allowing announced trace IDs, and perf 6.1 refuses it.
    constexpr std::uint64_t version = 1;
    std::string body;
    append_raw(body, (const std::uint32_t[]){coresight, 0});
    append_raw(body, (const std::uint64_t[]){
                         version, std::uint64_t{plan.pmu.type} << 32 | plan.pmu.units.size(), overwrites});
    for (const TraceUnit& unit : plan.pmu.units) {
        std::vector<std::uint64_t> words = {plan.configuration(unit),
                                            0x10 + 2 * std::uint64_t(unit.processor)};
        for (const char* name :
             unit.is_version_3() ? std::vector{"etmccer", "etmidr"}
                                 : std::vector{"trcidr0", "trcidr1", "trcidr2", "trcidr8", "trcauthstatus"}) {
            words.push_back(unit.value(name));
        }
        const bool is_ete = unit.architecture == Architecture::ete;
        if (is_ete) words.push_back(unit.value("trcdevarch"));
        if (!unit.is_version_3()) words.push_back(static_cast<std::int64_t>(unit.timestamp_source));
        const std::uint64_t magic = unit.is_version_3() ? kernel_abi::etm3_magic
                                    : is_ete            ? kernel_abi::ete_magic
                                                        : kernel_abi::etm4_magic;
        words.insert(words.begin(), {magic, std::uint64_t(unit.processor), words.size()});
        body.append(reinterpret_cast<const char*>(words.data()), 8 * words.size());
    }
    if (body.size() > UINT16_MAX - sizeof(perf_event_header))
        throw Error("cannot record instruction trace: perf's format has no room for this many processors");
    return make_record(kernel_abi::auxtrace_info_record, 0, body);
}

void set_trace_ids(std::string& record, const std::map<std::uint64_t, std::uint64_t>& trace_ids) {
    if (trace_ids.empty()) return;
    // perf refuses an ID that two units have, so one that never traced gives way to one that did.
    std::vector<bool> taken(0x100);
    for (const auto& [processor, trace_id] : trace_ids) {
        taken[trace_id & 0xFF] = true;
    }
    std::uint64_t spare = 1;
    const RecordView view{record};
    for (std::size_t block = 40; block + 40 <= record.size();) {
        const auto announced = trace_ids.find(view.at<std::uint64_t>(block + 8));
        while (spare < 0x7F && taken[spare]) {
            ++spare;
        }
        const std::uint64_t trace_id =
            announced == trace_ids.end() ? std::min<std::uint64_t>(spare++, 0x7F) : announced->second;
        std::memcpy(&record[block + 32], &trace_id, sizeof trace_id);
        block += 24 + 8 * std::min<std::uint64_t>(view.at<std::uint64_t>(block + 16), record.size());
    }
}

std::string time_conversion_record(const perf_event_mmap_page& control) {
    for (std::string body;; body.clear()) {
        const std::uint32_t sequence = __atomic_load_n(&control.lock, __ATOMIC_ACQUIRE);
        if (!control.cap_user_time_zero) return {};
        append_raw(body, (const std::uint64_t[]){control.time_shift, control.time_mult, control.time_zero,
                                                 control.time_cycles, control.time_mask});
        append_raw(body, (const bool[8]){true, control.cap_user_time_short != 0});
        std::atomic_thread_fence(std::memory_order_acquire);
        if (sequence % 2 == 0 && __atomic_load_n(&control.lock, __ATOMIC_RELAXED) == sequence)
            return make_record(kernel_abi::time_conversion_record, 0, body);
    }
}

std::string kernel_mapping_records(const EtmPlan& plan, const RecordOrigin& origin) {
    std::string records;
    const std::vector<AddressRange> end = find_kernel_symbol(plan.kernel_symbols, "_etext");
    for (const std::string anchor : {"_text", "_stext"}) {
        const std::vector<AddressRange> start = find_kernel_symbol(plan.kernel_symbols, anchor);
        if (start.empty() || end.empty()) continue;
        const std::uint64_t begin = start.front().begin;
        records =
            kernel_mapping("[kernel.kallsyms]" + anchor, {begin, end.front().begin - begin}, begin, origin);
        break;
    }
    std::istringstream lines(plan.kernel_modules);
    for (std::string line; std::getline(lines, line);) {
        std::string name;
        std::string other;
        AddressRange range;
        std::istringstream words(line);
        if (words >> name >> range.size >> other >> other >> other >> std::hex >> range.begin && range.begin)
            records += kernel_mapping("[" + name + "]", range, 0, origin);
    }
    return records;
}

}  // namespace braid::record
