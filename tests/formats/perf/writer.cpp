#include "formats/perf/writer.hpp"

#include <linux/perf_event.h>
#include <zstd.h>

#include <utility>

namespace braid::test {
namespace {

constexpr int process = 40;
constexpr std::uint64_t first_id = 100;
constexpr std::uint64_t magic = 0x32454c4946524550;
constexpr std::uint64_t always_sampled =
    PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;

}  // namespace

PerfWriter::Event PerfWriter::tracepoint(Kernel::Id id) {
    return {PERF_TYPE_TRACEPOINT, id, PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW};
}

PerfWriter& PerfWriter::record(std::uint32_t type, std::uint16_t misc, std::string_view body) {
    records += start().u32(type).u16(misc).u16(8 + body.size()).add(body).bytes();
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
    const auto set = [&](int bit) { flags[bit / 8] |= target_.is_big() ? 0x80 >> bit % 8 : 1 << bit % 8; };
    set(18);
    if (clock) set(25);
    const std::uint64_t branches = event.sample_type & PERF_SAMPLE_BRANCH_STACK ? PERF_SAMPLE_BRANCH_ANY : 0;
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

std::string PerfWriter::tracing_data() const {
    const Kernel kernel(target_);
    auto bytes = kernel.preamble("0.6");
    for (const auto& section : kernel.sections()) {
        bytes += section;
    }
    return bytes;
}

std::string PerfWriter::text(std::string_view content) const {
    return start().u32(64).padded(content, 64).bytes();
}

std::string PerfWriter::file() const {
    // Tracing data, host name and architecture.
    const std::string features[] = {tracing_data(), text("board"), text("x86_64")};
    constexpr std::size_t header_size = 104;
    const std::size_t attributes = header_size + 8 * events_.size();
    const std::size_t data = attributes + (attribute_size + 16) * events_.size();
    ByteWriter bytes = start()
                           .u64(magic)
                           .u64(header_size)
                           .u64(attribute_size + 16)
                           .u64(attributes)
                           .u64(data - attributes)
                           .u64(data)
                           .u64(records.size())
                           .u64(0)
                           .u64(0)
                           .word(1 << 1 | 1 << 3 | 1 << 6)
                           .padded("", 32 - target_.long_size);
    for (std::size_t index = 0; index < events_.size(); ++index) {
        bytes.u64(first_id + index);
    }
    for (std::size_t index = 0; index < events_.size(); ++index) {
        bytes.add(attribute(events_[index])).u64(header_size + 8 * index).u64(8);
    }
    bytes.add(records);
    std::size_t offset = bytes.size() + 16 * std::size(features);
    for (const auto& feature : features) {
        bytes.u64(offset).u64(feature.size());
        offset += feature.size();
    }
    for (const auto& feature : features) {
        bytes.add(feature);
    }
    return bytes.bytes();
}

std::string PerfWriter::pipe() const {
    PerfWriter prologue(target_, {});
    for (std::size_t index = 0; index < events_.size(); ++index) {
        prologue.record(64, 0, start().add(attribute(events_[index])).u64(first_id + index).bytes());
    }
    prologue.record(80, 0, start().u64(6).add(text("x86_64")).align(8).bytes());
    const auto tracing = start().add(tracing_data()).align(8).bytes();
    prologue.record(66, 0, start().u32(tracing.size()).u32(0).bytes());
    return start().u64(magic).u64(16).add(prologue.records).add(tracing).add(records).bytes();
}

}  // namespace braid::test
