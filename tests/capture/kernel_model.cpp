#include "capture/kernel_model.hpp"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/append_bytes.hpp"
#include "base/text.hpp"

namespace braid::test {
namespace {

constexpr std::uint32_t pmu_type = 9;
constexpr std::size_t event_memory = 16 << 20;

template <typename Word>
std::string words(std::initializer_list<Word> values) {
    return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(Word)};
}

}  // namespace

KernelModel::KernelModel(Machine machine) : is_raw_(machine == Machine::ete) {
    std::map<std::string, std::string> files{{"type", std::to_string(pmu_type)},
                                             {"nr_addr_filters", "8"},
                                             {"format/cycacc", "config:12"},
                                             {"format/contextid", is_raw_ ? "config:15" : "config:14"},
                                             {"format/contextid1", "config:14"},
                                             {"format/contextid2", "config:15"},
                                             {"format/timestamp", is_raw_ ? "config:4-7" : "config:28"},
                                             {"format/retstack", "config:29"},
                                             {"format/branch_broadcast", "config:8"},
                                             {"format/preset", "config:0-3"},
                                             {"format/sinkid", "config2:0-31"},
                                             {"format/configid", "config2:32-63"},
                                             {"format/cc_threshold", "config3:0-11"},
                                             {"events/autofdo", "configid=0x7a2f5c11"}};
    const std::map<std::string, std::string> sinks[] = {
        {{"sinks/etb0", "0x11aa22bb"}},
        {{"sinks/tmc_etf0", "0x5d3c0a41"}, {"sinks/tmc_etr0", "0xa6509eae"}},
        {{"sinks/trbe0", "0x00000001"}, {"sinks/trbe1", "0x00000002"}}};
    const auto& own = sinks[machine == Machine::etm4 ? 1 : is_raw_ ? 2 : 0];
    files.insert(own.begin(), own.end());
    for (const std::string cpu : {"cpu0/", "cpu1/"}) {
        const auto protocol = machine == Machine::etm4 ? simulate::Protocol::etm4
                              : is_raw_                ? simulate::Protocol::ete
                                                       : simulate::Protocol::ptm;
        for (const simulate::Register& entry : simulate::registers_of({.protocol = protocol}, 0)) {
            const std::string name = to_lower(entry.name);
            files[(name.starts_with("trcidr") ? cpu + "trcidr/" : cpu + "mgmt/").append(name)] =
                hexadecimal(entry.value);
        }
        if (machine == Machine::etm3)
            files[cpu + "mgmt/etmidr"] = "0x410cf250", files[cpu + "mgmt/etmccer"] = "0x344008f2";
        if (machine < Machine::etm4) continue;
        files.insert({{cpu + "trcidr/trcidr3", "0xd7b0004"},
                      {cpu + "trcidr/trcidr4", "0x11170002"},
                      {cpu + "trcidr/trcidr5", "0x28c7081e"},
                      {cpu + "ts_source", is_raw_ ? "1" : "-1"}});
        if (is_raw_) files[cpu + "trcidr/trcidr2"] = "0x40001088";
    }
    for (const auto& [name, content] : files) {
        set(name, content);
    }
    write_file(root_ / "proc/kallsyms",
               "ffff800080000000 T _text\nffff800080001000 T schedule\nffff800080001200 t "
               "idle\nffff800080900000 D _etext\nffff800001000040 t probe\t[device]\nffff800001002000 d "
               "table\t[device]\n");
}

KernelModel::~KernelModel() {
    for (const Event& event : events_) {
        munmap(event.page, event_memory);
    }
}

void KernelModel::set(const std::string& name, const std::string& content) const {
    write_file(root_ / ("sys/bus/event_source/devices/cs_etm/" + name), content + "\n");
}

int KernelModel::open_event(const record::EventAttributes& attributes, pid_t thread, int processor) {
    const perf_event_attr& fields = attributes.fields;
    if (fields.use_clockid || !fields.disabled)
        violations.emplace_back("opened running, or on another clock");
    if (fields.inherit && processor < 0) violations.emplace_back("an inherited event needs a processor");
    // Memory that both sides map stands for the event's rings.
    const int descriptor = memfd_create("event", MFD_CLOEXEC);
    if (ftruncate(descriptor, event_memory) != 0) return -1;
    for (Event& closed : events_) {
        if (closed.descriptor == descriptor) closed.descriptor = -1, closed.output = nullptr;
    }
    void* memory = mmap(nullptr, event_memory, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    events_.push_back({fields, descriptor, processor, 100 + events_.size(), fields.enable_on_exec != 0,
                       nullptr, static_cast<perf_event_mmap_page*>(memory), thread == 0});
    return descriptor;
}

int KernelModel::control(int descriptor, unsigned long request, std::uintptr_t argument) {
    Event& event = *std::ranges::find(events_, descriptor, &Event::descriptor);
    if (request == PERF_EVENT_IOC_ID) {
        *reinterpret_cast<std::uint64_t*>(argument) = event.identifier;
    } else if (request == PERF_EVENT_IOC_SET_FILTER) {
        filters.emplace_back(reinterpret_cast<const char*>(argument));
    } else if (request == PERF_EVENT_IOC_SET_OUTPUT) {
        event.output = &*std::ranges::find(events_, static_cast<int>(argument), &Event::descriptor);
        if (event.output->processor != event.processor)
            violations.emplace_back("output to another processor's ring");
    } else {
        const bool matches =
            !is_secure || !(event.attributes.exclude_kernel || event.attributes.exclude_user);
        if (request == PERF_EVENT_IOC_DISABLE && event.is_recorders && matches) event.page->aux_head += 4096;
        event.enabled = request == PERF_EVENT_IOC_ENABLE;
    }
    return 0;
}

void* KernelModel::map_area(int descriptor, std::uint64_t offset, std::size_t size, bool writable) {
    Event& event = *std::ranges::find(events_, descriptor, &Event::descriptor);
    if (event.attributes.type != pmu_type || event.page->aux_offset != offset ||
        event.page->aux_size != size || !std::has_single_bit(size) ||
        !std::has_single_bit(offset - getpagesize())) {
        violations.emplace_back("the AUX area is not as the header page says");
    }
    event.output = &event;
    event.overwrites = !writable;
    event.page->cap_user_time_zero = event.page->time_mult = 1;
    return EtmSystem::map_area(descriptor, offset, size, writable);
}

KernelModel::Event* KernelModel::find(bool traces, unsigned processor) {
    const auto found = std::find_if(events_.rbegin(), events_.rend(), [&](const Event& event) {
        return event.output && (event.attributes.type == pmu_type) == traces &&
               (event.processor < 0 || event.processor == int(processor));
    });
    return &*found;
}

void KernelModel::emit(Event& event, std::uint32_t type, std::string body, unsigned processor) {
    if (losing_) return void(++event.output->lost);
    pad_to_words(body);
    body += words({Workload::process, Workload::process}) +
            words<std::uint64_t>({++time_, processor, event.identifier});
    std::string bytes;
    append_raw(bytes, perf_event_header{type, PERF_RECORD_MISC_USER, std::uint16_t(8 + body.size())});
    perf_event_mmap_page& page = *event.output->page;
    const std::size_t ring_size = page.aux_offset - getpagesize();
    for (const char byte : bytes + body) {
        reinterpret_cast<char*>(&page)[getpagesize() + page.data_head++ % ring_size] = byte;
    }
    if (page.data_head - page.data_tail > ring_size) violations.emplace_back("the records were not taken");
}

void KernelModel::execute(const Workload& workload) {
    Event& event = *find(false, 0);
    if (!event.enabled || !event.attributes.mmap2 || !event.attributes.comm) return;
    const std::string task = words({Workload::process, Workload::process});
    emit(event, PERF_RECORD_COMM, task + "program" + '\0', 0);
    emit(event, PERF_RECORD_MMAP2,
         task + words<std::uint64_t>({Workload::code_address, 0x1000, Workload::code_offset, 0, 1, 0}) +
             words<std::uint32_t>({PROT_READ | PROT_EXEC, MAP_PRIVATE}) + workload.path + '\0',
         0);
}

std::size_t KernelModel::deliver(const simulate::Chunk& chunk) {
    Event& event = *find(true, chunk.cpu);
    perf_event_mmap_page& page = *event.output->page;
    const bool overwrites = event.output->overwrites;
    if (page.aux_tail > page.aux_head || (overwrites && page.aux_tail))
        violations.emplace_back("wrong aux_tail");
    const std::uint64_t used = page.aux_head - page.aux_tail;
    // perf_aux_output_begin turns the event off, without a record, if there is no room at all.
    if (!overwrites && used + 1 >= page.aux_size) event.enabled = false;
    if (!event.enabled) return 0;
    time_ = std::max(time_, chunk.start_time);
    if (!std::exchange(event.has_started, true)) {
        emit(event, PERF_RECORD_ITRACE_START, words({Workload::process, Workload::process}), chunk.cpu);
        if (announced_id) emit(event, 21, words<std::uint64_t>({announced_id + 2 * chunk.cpu}), chunk.cpu);
    }

    std::vector<std::uint8_t> bytes = chunk.bytes;
    if (announced_id) {
        bytes.clear();
        simulate::add_frames(bytes, announced_id + 2 * chunk.cpu, packets_of(chunk));
        bytes.resize(bytes.size() + 16);
    }
    // A TRBE can fill the area to its last byte, and loses the end. A TMC keeps the end, behind a barrier
    // packet.
    const std::uint64_t room = is_raw_ ? page.aux_size - used : (page.aux_size - used - 1) / 16 * 16;
    const bool is_cut = !overwrites && bytes.size() > room;
    if (is_cut && is_raw_) bytes.resize(room);
    if (is_cut && !is_raw_) bytes.erase(bytes.begin(), bytes.end() - static_cast<std::ptrdiff_t>(room));
    for (std::size_t index = 0; index < bytes.size(); ++index) {
        const bool is_barrier = is_cut && !is_raw_ && index < 16;
        reinterpret_cast<std::uint8_t*>(&page)[page.aux_offset + (page.aux_head + index) % page.aux_size] =
            !is_barrier      ? bytes[index]
            : index % 4 == 3 ? 0x7F
                             : 0xFF;
    }
    time_ = chunk.end_time;
    const std::uint64_t flags = aux_flags | (is_cut ? PERF_AUX_FLAG_TRUNCATED : 0) |
                                (overwrites ? PERF_AUX_FLAG_OVERWRITE : 0) | (is_raw_ ? 0x100 : 0);
    emit(event, PERF_RECORD_AUX,
         words<std::uint64_t>({page.aux_head + (overwrites ? bytes.size() : 0), bytes.size(), flags}),
         chunk.cpu);
    page.aux_head += bytes.size();
    event.enabled = !is_cut;
    return bytes.size();
}

void KernelModel::lose_records(bool losing) {
    losing_ = losing;
    for (Event& event : events_) {
        if (losing || !event.lost) continue;
        emit(event, PERF_RECORD_LOST, words({event.identifier, std::exchange(event.lost, 0)}),
             event.processor);
    }
}

void KernelModel::skip(unsigned processor, std::uint32_t bytes) {
    find(true, processor)->output->page->aux_head += bytes;
}

}  // namespace braid::test
