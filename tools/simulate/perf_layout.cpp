#include "simulate/perf_layout.hpp"

namespace braid::simulate {
namespace {

constexpr std::uint64_t perf_magic = 0x32454c4946524550;
constexpr std::uint64_t file_header_size = 104;
constexpr std::uint64_t section_entry_size = 16;

}  // namespace

std::string PerfLayout::record(std::uint32_t type, std::uint16_t misc, std::string_view body) const {
    return ByteWriter(abi).u32(type).u16(misc).u16(8 + body.size()).add(body).bytes();
}

std::string PerfLayout::text(std::string_view content) const {
    return ByteWriter(abi).counted(ByteWriter().text(content).bytes(), 4).bytes();
}

std::uint64_t PerfLayout::records_offset() const {
    return file_header_size + attributes.size() * (8 + attributes.front().size() + section_entry_size);
}

std::string PerfLayout::before_records(std::uint64_t records_size) const {
    const std::uint64_t attributes_offset = file_header_size + 8 * attributes.size();
    ByteWriter bytes(abi);
    bytes.u64(perf_magic).u64(file_header_size).u64(attributes.front().size() + section_entry_size);
    bytes.u64(attributes_offset).u64(records_offset() - attributes_offset);
    bytes.u64(records_offset()).u64(records_size).u64(0).u64(0);
    const unsigned word_bits = 8 * abi.long_size;
    for (unsigned first = 0; first < 256; first += word_bits) {
        std::uint64_t present = 0;
        for (const auto& [number, content] : features) {
            if (number - first < word_bits) present |= std::uint64_t{1} << (number - first);
        }
        bytes.word(present);
    }
    for (std::size_t index = 0; index < attributes.size(); ++index) {
        bytes.u64(first_id + index);
    }
    for (std::size_t index = 0; index < attributes.size(); ++index) {
        bytes.add(attributes[index]).u64(file_header_size + 8 * index).u64(8);
    }
    return bytes.bytes();
}

std::string PerfLayout::after_records(std::uint64_t records_size) const {
    const std::uint64_t start = records_offset() + records_size + section_entry_size * features.size();
    ByteWriter table(abi);
    std::string contents;
    for (const auto& [number, content] : features) {
        table.u64(start + contents.size()).u64(content.size());
        contents += content;
    }
    return table.add(contents).bytes();
}

std::string PerfLayout::pipe_start() const {
    enum ToolRecord : std::uint32_t { attribute_record = 64, tracing_data_record = 66, feature_record = 80 };
    constexpr unsigned tracing_data_feature = 1;
    ByteWriter bytes = ByteWriter(abi).u64(perf_magic).u64(16);
    for (std::size_t index = 0; index < attributes.size(); ++index) {
        bytes.add(record(attribute_record, 0,
                         ByteWriter(abi).add(attributes[index]).u64(first_id + index).bytes()));
    }
    for (const auto& [number, content] : features) {
        if (number == tracing_data_feature) {
            const std::string padded = ByteWriter().add(content).align(8).bytes();
            bytes.add(record(tracing_data_record, 0, ByteWriter(abi).u32(padded.size()).u32(0).bytes()))
                .add(padded);
        } else {
            bytes.add(record(feature_record, 0, ByteWriter(abi).u64(number).add(content).bytes()));
        }
    }
    return bytes.bytes();
}

}  // namespace braid::simulate
