#pragma once

#include <cstring>

#include "base/bytes.hpp"
#include "record/etm/plan.hpp"
#include "record/kernel/perf_file.hpp"

// The records of a perf.data file that concern instruction trace, from tools/lib/perf/include/perf/event.h
// and tools/perf/util/cs-etm.h.

namespace braid::record {

/// PERF_RECORD_AUX: the kernel's word that a stretch of the AUX area was written in one go.
struct AuxRecord {
    perf_event_header header{PERF_RECORD_AUX, 0, sizeof(AuxRecord)};
    std::uint64_t offset = 0;  ///< Of its start, or with PERF_AUX_FLAG_OVERWRITE of its end.
    std::uint64_t size = 0;
    std::uint64_t flags = 0;
    RecordOrigin origin;
};

/// PERF_RECORD_AUXTRACE. The trace follows it.
struct TraceDataRecord {
    perf_event_header header{kernel_abi::auxtrace_record, 0, sizeof(TraceDataRecord)};
    std::uint64_t size = 0;
    std::uint64_t offset = 0;
    std::uint64_t reference = 0;
    std::uint32_t index = 0;
    std::int32_t thread = -1;
    std::int32_t processor = -1;
    std::uint32_t reserved = 0;
};

/// One record of the kernel's, in a string of them.
struct RecordView {
    std::string_view bytes;

    /// Zeros if the record is too short.
    template <typename Value>
    Value at(std::size_t offset) const {
        Value value{};
        if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
            std::memcpy(static_cast<void*>(&value), &bytes[offset], sizeof value);
        return value;
    }
    std::uint32_t type() const { return at<std::uint32_t>(0); }
    RecordOrigin origin() const { return at<RecordOrigin>(bytes.size() - sizeof(RecordOrigin)); }
    /// The file of a mapping; empty for other records.
    std::string mapped_path() const;
};

/// Removes the first; an empty one if none is whole.
RecordView take_record(std::string_view& records);
std::vector<RecordView> split_records(std::string_view records);

/// PERF_RECORD_AUXTRACE_INFO: each unit's registers, for the decoder.
std::string trace_info_record(const EtmPlan& plan, bool overwrites);
/// Puts into such a record the trace IDs that the kernel announced, by processor. perf 6.1 reads them only
/// there.
void set_trace_ids(std::string& record, const std::map<std::uint64_t, std::uint64_t>& trace_ids);

/// PERF_RECORD_TIME_CONV; empty if the kernel does not say how the counter becomes perf's clock.
std::string time_conversion_record(const perf_event_mmap_page& control);

/// Where the kernel and its modules lie. Throws Error if that is hidden.
std::string kernel_mapping_records(const EtmPlan& plan, const RecordOrigin& origin);

}  // namespace braid::record
