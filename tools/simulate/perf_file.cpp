#include "simulate/perf_file.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/output.hpp"
#include "simulate/listing.hpp"

namespace braid::simulate {
namespace {

enum ToolRecord : std::uint32_t {
    finished_round = 68,
    trace_info = 70,
    trace_data = 71,
    time_conversion = 79
};

constexpr std::uint64_t attribute_size = 128;
constexpr std::uint64_t trace_event_id = 1;
constexpr std::uint64_t tracking_event_id = 2;
constexpr std::uint64_t trace_record_size = 48;

}  // namespace

void save_file(const std::string& path, std::initializer_list<std::string_view> parts) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file) throw_errno("cannot create " + path);
    for (const std::string_view part : parts) {
        write_all(file.get(), part, path);
    }
}

PerfFile::PerfFile(Description description)
    : description_(std::move(description)),
      layout_{.attributes = {attribute(false), attribute(true)}, .first_id = trace_event_id} {}

void PerfFile::add_record(std::uint32_t type, std::uint16_t misc, const std::string& body) {
    records_ += layout_.record(type, misc, body);
}

void PerfFile::add_kernel_record(std::uint32_t type, std::uint16_t misc, ByteWriter body,
                                 const Moment& moment) {
    body.u32(moment.process).u32(moment.thread);
    if (!description_.per_thread) body.u64(moment.time).u64(moment.cpu);
    const bool is_about_trace = type == PERF_RECORD_AUX || type == PERF_RECORD_ITRACE_START;
    add_record(type, misc, body.u64(is_about_trace ? trace_event_id : tracking_event_id).bytes());
}

void PerfFile::add_trace_info(std::uint32_t type, const std::vector<std::uint64_t>& words) {
    add_record(time_conversion, 0, ByteWriter().u64(0).u64(1).u64(0).bytes());  // A tick is a nanosecond.
    ByteWriter body;
    body.u64(type);
    for (const std::uint64_t word : words) {
        body.u64(word);
    }
    add_record(trace_info, 0, body.bytes());
}

void PerfFile::add_process(const Moment& moment, const std::string& name) {
    add_kernel_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
                      ByteWriter().u32(moment.process).u32(moment.thread).text(name), moment);
}

void PerfFile::add_thread(const Moment& moment) {
    add_kernel_record(PERF_RECORD_FORK, 0,
                      ByteWriter()
                          .u32(moment.process)
                          .u32(moment.process)
                          .u32(moment.thread)
                          .u32(moment.process)
                          .u64(moment.time),
                      moment);
}

void PerfFile::add_exit(const Moment& moment) {
    add_kernel_record(PERF_RECORD_EXIT, 0,
                      ByteWriter().u32(moment.process).u32(1).u32(moment.thread).u32(1).u64(moment.time),
                      moment);
}

void PerfFile::add_mapping(const Moment& moment, const Mapping& mapping) {
    ByteWriter body;
    body.u32(moment.process).u32(moment.thread).u64(mapping.address).u64(mapping.size).u64(mapping.offset);
    body.u64(0).u64(0).u64(0).u32(PROT_READ | PROT_EXEC).u32(MAP_PRIVATE).text(mapping.path);
    add_kernel_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, body, moment);
    if (!mapping.build_id.empty()) build_ids_[mapping.path] = mapping.build_id;
}

void PerfFile::add_switch(const Moment& moment, bool is_out) {
    if (!is_out && buffer_of(moment).head == 0)
        add_kernel_record(PERF_RECORD_ITRACE_START, 0, ByteWriter().u32(moment.process).u32(moment.thread),
                          moment);
    if (!description_.per_thread)
        add_kernel_record(PERF_RECORD_SWITCH, is_out ? PERF_RECORD_MISC_SWITCH_OUT : 0, ByteWriter(), moment);
}

PerfFile::Buffer& PerfFile::buffer_of(const Moment& moment) {
    if (!description_.per_thread) return buffers_.try_emplace(moment.cpu, Buffer{moment.cpu}).first->second;
    return buffers_.try_emplace(moment.thread, Buffer{static_cast<std::uint32_t>(buffers_.size())})
        .first->second;
}

void PerfFile::add_trace(const Moment& moment, Bytes bytes, std::uint64_t flags) {
    add_kernel_record(PERF_RECORD_AUX, 0,
                      ByteWriter().u64(buffer_of(moment).head).u64(bytes.size()).u64(flags), moment);
    add_snapshot(moment, bytes);
}

void PerfFile::add_snapshot(const Moment& moment, Bytes bytes) {
    Buffer& buffer = buffer_of(moment);
    const std::uint64_t padded_size = (bytes.size() + 7) / 8 * 8;
    trace_records_.push_back(layout_.records_offset() + records_.size());
    ByteWriter body;
    body.u64(padded_size).u64(buffer.head).u64(moment.time).u32(buffer.index);
    body.u32(description_.per_thread ? moment.thread : UINT32_MAX);
    add_record(trace_data, 0, body.u32(description_.per_thread ? UINT32_MAX : moment.cpu).u32(0).bytes());
    records_.append(as_text(bytes)).append(padded_size - bytes.size(), '\0');
    add_record(finished_round, 0, "");
    buffer.head += bytes.size();
}

std::string PerfFile::attribute(bool is_tracking) const {
    enum Flag : std::uint64_t {
        exclude_kernel = 1 << 5,
        exclude_hypervisor = 1 << 6,
        mmap = 1 << 8,
        comm = 1 << 9,
        task = 1 << 13,
        sample_id_all = 1 << 18,
        mmap2 = 1 << 23,
        comm_exec = 1 << 24,
        use_clockid = 1 << 25,
        context_switch = 1 << 26,
    };
    std::uint64_t flags = exclude_kernel | exclude_hypervisor | sample_id_all;
    if (is_tracking) flags |= mmap | comm | task | mmap2 | comm_exec;
    if (is_tracking && !description_.per_thread) flags |= context_switch;
    if (description_.uses_raw_clock) flags |= use_clockid;
    std::uint64_t sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_IDENTIFIER;
    if (!description_.per_thread) sample_type |= PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;

    ByteWriter bytes;
    bytes.u32(is_tracking ? std::uint32_t{PERF_TYPE_SOFTWARE} : pmu_type).u32(attribute_size);
    bytes.u64(is_tracking ? std::uint64_t{PERF_COUNT_SW_DUMMY} : description_.config);
    bytes.u64(1).u64(sample_type).u64(PERF_FORMAT_ID).u64(flags);
    bytes.padded("", offsetof(perf_event_attr, clockid) - bytes.size());
    return bytes.u32(description_.uses_raw_clock ? CLOCK_MONOTONIC_RAW : 0).align(attribute_size).bytes();
}

std::map<unsigned, std::string> PerfFile::features() const {
    ByteWriter build_ids;
    for (const auto& [path, digits] : build_ids_) {
        constexpr std::uint16_t has_size = 1 << 15;
        const std::size_t size = std::min<std::size_t>(digits.size() / 2, 20);
        ByteWriter entry;
        entry.u32(UINT32_MAX);
        for (std::size_t index = 0; index < 20; ++index) {
            entry.number(index < size ? number_after(digits.substr(2 * index, 2), "", 16) : 0, 1);
        }
        entry.u32(size).text(path);
        build_ids.add(layout_.record(0, PERF_RECORD_MISC_USER | has_size, entry.bytes()));
    }
    const auto text = [&](std::string_view content) { return layout_.text(content); };
    ByteWriter events;
    events.u32(2).u32(attribute_size);
    events.add(attribute(false)).u32(1).add(text(description_.pmu + "//u")).u64(trace_event_id);
    events.add(attribute(true)).u32(1).add(text("dummy:u")).u64(tracking_event_id);
    ByteWriter index;
    index.u64(trace_records_.size());
    for (const std::uint64_t offset : trace_records_) {
        index.u64(offset).u64(trace_record_size);
    }
    std::map<unsigned, std::string> sections = {
        {2, build_ids.bytes()},
        {3, text("simulated")},  // Host name
        {6, text(description_.architecture)},
        {7, ByteWriter().u32(description_.cpus).u32(description_.cpus).bytes()},
        {8, text("simulated processor")},
        {12, events.bytes()},
        {16, ByteWriter().u32(1).u32(pmu_type).add(text(description_.pmu)).bytes()},
        {18, index.bytes()}};
    if (!description_.cpu_id.empty()) sections[9] = text(description_.cpu_id);
    return sections;
}

void PerfFile::save(const std::string& path) const {
    PerfLayout layout = layout_;
    layout.features = features();
    save_file(path,
              {layout.before_records(records_.size()), records_, layout.after_records(records_.size())});
}

}  // namespace braid::simulate
