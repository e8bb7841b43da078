#pragma once

#include "formats/perf/jit_code.hpp"
#include "formats/perf/order.hpp"
#include "formats/perf/simpleperf.hpp"
#include "formats/source.hpp"

namespace braid::perf {

/// Sets an event's process, thread and CPU from a sample's body or another record's trailer.
inline void identify(timeline::Event& event, const std::uint8_t* start, const Places& places,
                     std::endian order) {
    if (places.thread != Places::absent) {
        event.pid = load<std::int32_t>(start + places.thread, order);
        event.tid = load<std::int32_t>(start + places.thread + 4, order);
    }
    if (places.cpu != Places::absent) event.cpu = load<std::int32_t>(start + places.cpu, order);
}

/// PERF_RECORD_MMAP or MMAP2.
struct MappingRecord {
    /// Throws CutShort.
    MappingRecord(const TimedRecord& record, ByteReader& body);

    /// The kernel's own mapping is named after a symbol, and has that symbol's address as its offset.
    bool is_kernel_image() const { return in_kernel && path.starts_with(symbols::kernel_path); }
    std::string_view kernel_symbol() const { return path.substr(symbols::kernel_path.size()); }
    process::Mapping resolve(symbols::Binaries& binaries) const;

    std::int32_t pid;
    std::int32_t tid;
    std::uint64_t start;
    std::uint64_t size;
    std::uint64_t offset;
    std::string build_id;
    std::string_view path;
    bool in_kernel;
    bool in_guest;
    bool is_data;
};

/// Turns the side-band records, which are all but samples, into `braid:` events.
class Sideband {
public:
    /// It gives `symbolizer` the kernel's mappings at once, as the fields of tracepoints need them.
    Sideband(const Header& header, const Survey& survey, process::Symbolizer& symbolizer,
             formats::Context& context);

    /// Goes back to before the first record.
    void reset();
    /// Throws CutShort.
    void add(const TimedRecord& record, Time time, timeline::Batch& batch);
    /// Maps the generated code that a sample may be in. Call it before the sample is added.
    void prepare_for(const TimedRecord& sample, Time time, timeline::Batch& batch);

private:
    using Values = std::initializer_list<timeline::Value>;

    static void describe(timeline::Event& event, const timeline::EventClass* kind, Values values,
                         timeline::Batch& batch);
    void add_mapping(const TimedRecord& record, ByteReader& body, timeline::Event& event,
                     timeline::Batch& batch);
    void add_jit_code(std::int32_t pid, std::int32_t tid, const TimedRecord& record, Time time,
                      timeline::Batch& batch);
    void add_task(const TimedRecord& record, ByteReader& body, timeline::Event& event,
                  timeline::Batch& batch);
    void add_switch(const TimedRecord& record, ByteReader& body, timeline::Event& event,
                    timeline::Batch& batch);
    std::uint64_t newly_lost(const TimedRecord& record, ByteReader& body);

    const Header& header_;
    const Survey& survey_;
    formats::Context& context_;
    process::Symbolizer& symbolizer_;
    SavedSymbols saved_symbols_;
    JitCode jit_code_;
    const timeline::EventClass* mapping_class_;
    const timeline::EventClass* name_class_;
    const timeline::EventClass* exec_class_;
    const timeline::EventClass* fork_class_;
    const timeline::EventClass* exit_class_;
    const timeline::EventClass* switch_class_;
    const timeline::EventClass* wide_switch_class_;
    const timeline::EventClass* throttle_class_;
    const timeline::EventClass* unthrottle_class_;

    std::uint64_t lost_in_rings_ = 0;
};

}  // namespace braid::perf
