#include "formats/perf/writer.hpp"

#include <linux/perf_event.h>
#include <zstd.h>

#include <utility>

namespace braid::test {
namespace {

constexpr int process = 40;
constexpr std::uint64_t first_id = 100;
constexpr std::uint64_t always_sampled =
    PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;

}  // namespace

PerfWriter::Event PerfWriter::tracepoint(Kernel::Id id) {
    return {PERF_TYPE_TRACEPOINT, id, PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW};
}

PerfWriter& PerfWriter::record(std::uint32_t type, std::uint16_t misc, std::string_view body) {
    records += simulate::PerfLayout{abi_}.record(type, misc, body);
    return *this;
}

PerfWriter& PerfWriter::sample(const Place& place, std::string_view rest, std::uint64_t ip) {
    return record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER,
                  start()
                      .u64(first_id + place.event)
                      .u64(ip)
                      .u32(process)
                      .u32(place.tid)
                      .u64(place.time)
                      .u32(place.cpu)
                      .u32(0)
                      .add(rest)
                      .bytes());
}

PerfWriter& PerfWriter::hit(const Place& place, std::string_view raw) {
    const std::size_t size = raw.size() + -(raw.size() + 4) % 8;
    return sample(place, start().u64(1).u32(size).padded(raw, size).bytes());
}

PerfWriter& PerfWriter::sideband(std::uint32_t type, std::uint16_t misc, const Place& place,
                                 std::string_view body) {
    return record(type, misc,
                  start()
                      .add(body)
                      .align(8)
                      .u32(process)
                      .u32(place.tid)
                      .u64(place.time)
                      .u32(place.cpu)
                      .u32(0)
                      .u64(first_id + place.event)
                      .bytes());
}

PerfWriter& PerfWriter::name(const Place& place, std::string_view name) {
    return sideband(PERF_RECORD_COMM, 0, place, start().u32(process).u32(place.tid).string(name).bytes());
}

PerfWriter& PerfWriter::compress(std::uint32_t type, std::size_t container_size) {
    const auto plain = std::exchange(records, {});
    std::string packed(ZSTD_compressBound(plain.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 1));
    for (std::size_t offset = 0; offset < packed.size(); offset += container_size) {
        const auto piece = packed.substr(offset, container_size);
        record(type, 0, type == 81 ? piece : start().counted(piece, 8).align(8).bytes());
    }
    return *this;
}

std::string PerfWriter::attribute(const Event& event) const {
    std::string flags(8, '\0');
    const auto set = [&](int bit) { flags[bit / 8] |= abi_.is_big() ? 0x80 >> bit % 8 : 1 << bit % 8; };
    set(18);
    if (clock) set(25);
    const std::uint64_t branches = event.sample_type & PERF_SAMPLE_BRANCH_STACK ? event.branch_kinds : 0;
    auto bytes = start()
                     .u32(event.type)
                     .u32(attribute_size)
                     .u64(event.config)
                     .u64(1)
                     .u64(always_sampled | event.sample_type)
                     .u64(event.read_format)
                     .add(flags)
                     .padded("", 24)
                     .u64(branches)
                     .u64(event.registers)
                     .u32(0)
                     .u32(clock.value_or(0))
                     .u64(event.registers)
                     .bytes();
    bytes.resize(attribute_size);
    return bytes;
}

simulate::PerfLayout PerfWriter::layout() const {
    simulate::PerfLayout made{.abi = abi_, .first_id = first_id, .features = features};
    for (const Event& event : events_) {
        made.attributes.push_back(attribute(event));
    }
    const Kernel kernel(abi_);
    std::string tracing_data = kernel.preamble("0.6");
    for (const auto& section : kernel.sections()) {
        tracing_data += section;
    }
    // perf pads these to 64 bytes.
    const auto text = [&](std::string_view content) { return start().u32(64).padded(content, 64).bytes(); };
    made.features.insert({{1, tracing_data}, {3, text("board")}, {6, text("x86_64")}});
    return made;
}

std::string PerfWriter::file() const {
    const simulate::PerfLayout parts = layout();
    return parts.before_records(records.size()) + records + parts.after_records(records.size());
}

std::string PerfWriter::pipe() const {
    return layout().pipe_start() + records;
}

PerfWriter every_sample_field(Abi abi) {
    const std::uint64_t fields = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
                                 PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                                 PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION |
                                 PERF_SAMPLE_REGS_INTR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP |
                                 PERF_SAMPLE_DATA_PAGE_SIZE | PERF_SAMPLE_CODE_PAGE_SIZE | PERF_SAMPLE_AUX;
    PerfWriter writer(abi, {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, fields, 0, 0b110000000}});
    const std::uint64_t mispredicted_after_9_cycles = abi.is_big() ? 1ULL << 63 | 9ULL << 44 : 1 | 9 << 4;
    ByteWriter rest =
        writer.start().u64(77).u64(3).u64(PERF_CONTEXT_USER).u64(0x1234).u64(0x5678).counted("\1\2\3\4", 4);
    rest.u64(1)
        .u64(0xa0)
        .u64(0xb0)
        .u64(mispredicted_after_9_cycles)
        .u64(2)
        .u64(0x51)
        .u64(0x52)
        .u64(16)
        .u64(0)
        .u64(0)
        .u64(8);
    rest.u64(3ULL << 48 | 2ULL << 32 | 11)
        .u64(0x142)
        .u64(5)
        .u64(2)
        .u64(0x61)
        .u64(0x62)
        .u64(0xabc000)
        .u64(6)
        .u64(4096)
        .u64(2 << 20);
    return writer.sample({1000}, rest.counted("auxbytes", 8).add("appended").bytes());
}

}  // namespace braid::test
